import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topics that allow messages over 1 MiB, as hosted brokers do. */
public class SizePolicy implements CreateTopicPolicy {
    public void validate(RequestMetadata topic) {
        if (Long.parseLong(topic.configs().getOrDefault("max.message.bytes", "0")) > 1 << 20) {
            throw new PolicyViolationException("max.message.bytes is over the plan's limit");
        }
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
