"""Novel alerts that look alike are one candidate for a new fault, which one label settles."""

from collections.abc import Mapping, Sequence

import numpy as np

from .alerts import Alert
from .likeness import Looks, unlikeness
from .records import Metric, Prototype


def group_alerts(
    alerts: Sequence[Alert], looks: Mapping[str, Prototype], metric: Metric
) -> list[list[Alert]]:
    """Every alert, in groups. Each member is one that the group's oldest would name, if taught."""
    novel = [alert for alert in alerts if alert.kind == "novel" and alert.id in looks]
    novel.sort(key=lambda alert: alert.opened_at)
    groups = [[alert] for alert in alerts if alert.kind != "novel" or alert.id not in looks]
    every = Looks.of_prototypes([looks[alert.id] for alert in novel])
    left = np.arange(len(novel))
    while len(left):
        oldest, rest = every[left[0]], every[left]
        reach = looks[novel[left[0]].id].reach
        alike = unlikeness(rest.vector, oldest.vector, 1.0, metric) <= reach
        if oldest.signature.any():
            alike |= rest.same_tones(oldest) & rest.elsewhere(oldest)
        alike[0] = True
        groups.append([novel[row] for row in left[alike]])
        left = left[~alike]
    return sorted(groups, key=lambda group: -max(alert.updated_at for alert in group))
