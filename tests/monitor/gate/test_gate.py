import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from judder.monitor import Monitor, Policy
from judder.monitor.tuning import TUNING
from judder.signals import CONDITIONS, Block, Duty, SimulatedMotor
from support import QUICK, Plant, happenings, interruptions, states


@pytest.mark.parametrize("condition", CONDITIONS[1:])
def test_every_fault_raises_one_alert_and_is_named_when_it_returns(condition):
    plant = Plant().commission("a")
    plant.teach("a", condition)
    assert happenings(plant.run("a", 40)) == [("resolved", "novel"), ("cleared", "novel")]
    results = plant.run("a", 10, condition)
    assert states(results) == {condition} and happenings(results) == [("opened", "known")]


def test_an_untaught_fault_stays_novel_on_other_motors():
    plant = Plant().commission(*"abcd")
    for motor, condition in zip("abc", ["inner_race", "bowed_rotor", "phase_loss"], strict=True):
        plant.teach(motor, condition)
    for condition in ("faulty_bearing", "unbalance", "misalignment"):
        results = plant.run("d", 5, condition)
        assert states(results) == {"novel"} and all(verdict.nearest for verdict in results.verdicts)


@pytest.mark.parametrize("rpm", ["true", "stale", "none"])
def test_ramps_stops_and_other_speeds_raise_nothing_and_a_fault_there_does(rpm):
    def tachometer(block):
        block.rpm = {"true": block.rpm, "stale": 1475, "none": None}[rpm]

    plant = Plant()
    plant.run("a", 21, change=tachometer)
    speeds = [
        *np.linspace(1, 0, 30),
        *[0] * 5,
        *np.linspace(0, 1.2, 30),
        *[1.2] * 15,
        *[0.5] * 15,
        *[0.8] * 15,
    ]
    for speed in speeds:
        assert not plant.run("a", 1, speed=speed, change=tachometer).events
    assert interruptions(plant.run("a", 10, "faulty_bearing", speed=0.8, change=tachometer))


def test_a_fault_on_one_axis_names_the_place_and_is_found_by_a_single_axis_sensor():
    plant = Plant().commission("triaxial", channels=3).commission("single")
    faulty = SimulatedMotor("triaxial", channels=3)

    def on_y_alone(block):
        block.samples[1] = faulty.block(Duty(condition="faulty_bearing")).samples[1]

    (event,) = plant.run("triaxial", 10, change=on_y_alone).events
    assert list(map(str, event.alert.places)) == ["main/y"]
    plant.registry.label(event.alert.id, "fault", "outer race")
    assert states(plant.run("single", 5, "faulty_bearing")) == {"outer race"}


def test_a_motors_sensors_and_axes_share_one_alert():
    monitor = Monitor(policy=QUICK)
    sensors = {"drive end": SimulatedMotor("x", channels=3), "fan end": SimulatedMotor("y")}

    def run(count, duty):
        return monitor.process(
            [
                replace(s.block(duty), motor="m", sensor=name)
                for _ in range(count)
                for name, s in sensors.items()
            ]
        )

    run(21, Duty())
    results = run(12, Duty(condition="unbalance"))
    assert len(interruptions(results)) == 1
    assert {place.sensor for place in results.events[-1].alert.places} == set(sensors)


@pytest.mark.parametrize(
    ("seconds", "interval", "within"), [(1, 600, 5), (0.1, 10, 10), (512 / 12_000, 0, 100)]
)
def test_bursts_and_short_windows(seconds, interval, within):
    monitor, motor = Monitor(policy=Policy(learn_windows=60, settle_seconds=0)), SimulatedMotor("a")

    def run(count, duty):
        blocks = []
        for _ in range(count):
            blocks.append(motor.block(duty, seconds))
            motor.wait(interval)
        return monitor.process(blocks)

    assert not run(300, Duty()).events
    assert happenings(run(within, Duty(condition="faulty_bearing"))) == [("opened", "novel")]


@pytest.mark.parametrize(("rate", "seconds"), [(25_600, 1), (6000, 1), (24_000, 0.5)])
def test_a_changed_sample_rate_does_no_harm(rate, seconds):
    from judder.signals.resampling import resample

    monitor, motor = Monitor(policy=QUICK), SimulatedMotor("a", rate=51_200)

    def run(count, to, length, duty=None):
        blocks = motor.blocks(count, duty, length)
        return monitor.process(
            [replace(b, samples=resample(b.samples, b.rate, to), rate=to) for b in blocks]
        )

    run(21, 12_000, 1)
    assert not run(20, rate, seconds).events
    assert interruptions(run(10, rate, seconds, Duty(condition="phase_loss")))


def test_late_and_repeated_blocks_get_verdicts_and_add_no_evidence():
    plant = Plant().commission("a")
    knock = list(plant.motor("a").blocks(3, Duty(condition="unbalance")))
    results = plant.monitor.process(knock + knock + knock[::-1] + knock[-1:] * 20)
    assert len(results.verdicts) == 29 and len({v.id for v in results.verdicts}) == 3
    assert not results.events


@pytest.mark.parametrize(
    "upset",
    [
        lambda block, n: replace(block, sequence=n),
        lambda block, n: replace(block, start=float(n)),
        lambda block, n: replace(block, start=4e9 if n == 0 else block.start),
        lambda block, n: replace(block, start=float(n), sequence=n),
        lambda block, n: replace(block, start=float(n), sequence=0),
    ],
    ids=[
        "sequence reset",
        "clock set back",
        "one from the future",
        "both restart",
        "never numbered",
    ],
)
def test_wrong_clocks_and_numbers_do_not_deafen_it(upset):
    plant = Plant().commission("a", start=1e9)
    blocks = plant.motor("a").blocks(15, Duty(condition="unbalance"))
    assert happenings(plant.monitor.process([upset(b, n) for n, b in enumerate(blocks)])) == [
        ("opened", "novel")
    ]


def test_units_may_change_or_appear_without_looking_like_a_fault():
    plant = Plant().commission("declared")
    assert states(plant.run("declared", 3, change=lambda b: replace(b, unit=""))) == {"normal"}
    in_si = plant.run(
        "declared", 3, change=lambda b: replace(b, unit="m/s2", scale=b.scale * 9.80665)
    )
    assert states(in_si) == {"normal"}
    plant.run("undeclared", 21, change=lambda b: replace(b, unit=""))
    assert states(plant.run("undeclared", 3)) == {"normal"}


@pytest.fixture(scope="module")
def story():
    motors = [SimulatedMotor(name, channels=channels) for name, channels in (("a", 1), ("b", 2))]
    conditions = ["normal"] * 12 + ["unbalance"] * 4 + ["faulty_bearing"] * 4
    return [motor.block(Duty(condition=c), seconds=2) for c in conditions for motor in motors]


def told(results):
    return [(v.id, v.state, v.axis) for v in results.verdicts], [
        (e.id, e.event) for e in results.events
    ]


@settings(max_examples=12)
@given(st.sets(st.integers(1, 39)), st.booleans())
def test_neither_batching_nor_restarts_change_anything(story, cuts, restarting):
    whole = Monitor(policy=QUICK).process(story)
    monitor, pieces = Monitor(policy=QUICK), type(whole)()
    for first, last in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        monitor = Monitor(monitor.registry, QUICK) if restarting else monitor
        results = monitor.process(story[first:last])
        pieces.verdicts += results.verdicts
        pieces.events += results.events
    assert told(pieces) == told(whole) and whole.events
    assert [v.score for v in pieces.verdicts] == pytest.approx(
        [v.score for v in whole.verdicts], abs=0.01
    )


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(-6, 6), st.floats(-100, 100))
def test_gain_and_offset_do_not_matter_and_worse_scores_higher(seed, log_gain, offset):
    motor = SimulatedMotor("a", seed)
    blocks = [
        *motor.blocks(20),
        *(motor.block(Duty(condition="inner_race", severity=s)) for s in (0, 0.3, 1)),
    ]
    moved = [replace(b, samples=(b.samples + offset) * 10**log_gain) for b in blocks]
    plain, other = (
        [v.score for v in Monitor(policy=QUICK).process(b).verdicts[20:]] for b in (blocks, moved)
    )
    assert plain[0] < 1 < plain[1] < plain[2]
    assert other == pytest.approx(plain, rel=0.03)


@given(
    st.sampled_from([100, 1000, 12_000, 1e6]),
    st.integers(512, 3000),
    st.sampled_from([None, 0, 1, 1500, 1e6]),
    st.sampled_from([1e-30, 1, 1e30]),
    st.integers(1, 4),
)
def test_any_valid_block_gets_a_verdict(rate, frames, rpm, size, learn_windows):
    random = np.random.default_rng(0)
    blocks = [
        Block(
            "m",
            random.normal(size=frames) * size * (1 + 9 * (n > 4)),
            rate,
            n * 99,
            n,
            rpm=rpm,
            burst=True,
        )
        for n in range(12)
    ]
    verdicts = Monitor(policy=Policy(1, learn_windows, 0)).process(blocks).verdicts
    assert len(verdicts) == 12 and all(v.score is None or 0 <= v.score < np.inf for v in verdicts)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(CONDITIONS[1:]), st.booleans())
def test_a_louder_fault_never_alerts_later_than_a_fainter_one(seed, condition, with_rpm):
    def windows_to_alert(severity):
        motor = SimulatedMotor("a", seed)
        blocks = [
            *motor.blocks(20),
            *motor.blocks(20, Duty(condition=condition, severity=severity)),
        ]
        results = Monitor(policy=QUICK).process(
            [b if with_rpm else replace(b, rpm=None) for b in blocks]
        )
        return min((event.alert.opened_at - 19 for event in interruptions(results)), default=99)

    waits = [windows_to_alert(severity) for severity in (0.03, 0.1, 0.3, 1, 3)]
    assert waits == sorted(waits, reverse=True) and waits[-1] == 4


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(CONDITIONS))
def test_the_unit_does_not_matter(seed, condition):
    motor = SimulatedMotor("a", seed)
    blocks = [*motor.blocks(20), *motor.blocks(6, Duty(condition=condition))]
    forms = [("g", 1), ("m/s2", 9.80665), ("", 2048)]
    first, *others = (
        Monitor(policy=QUICK).process(
            [replace(b, unit=unit, scale=b.scale * times) for b in blocks]
        )
        for unit, times in forms
    )
    for other in others:
        assert told(other) == told(first)
        scores = [[v.score for v in results.verdicts[20:]] for results in (first, other)]
        assert scores[0] == pytest.approx(scores[1], rel=0.03)


def test_sensitivity_is_the_fleets_unless_a_motor_has_its_own():
    plant = Plant(policy=Policy(learn_windows=20, settle_seconds=0, sensitivity="low")).commission(
        "a"
    )
    block, scores = plant.motor("a").block(Duty(condition="unbalance")), []
    for own in ("", "normal", "high"):
        plant.registry.configure({"a": {"sensitivity": own}})
        scores.append(plant.monitor.process([block]).verdicts[0].score)
    assert scores == pytest.approx([scores[1] / 1.3, scores[1], scores[1] * 1.3], rel=0.01)


def test_the_tuned_numbers_stay_few():
    assert len(TUNING) <= 40


def test_a_slow_sensor_with_no_rpm_alerts_when_its_noise_rises():
    random, seconds = np.random.default_rng(1), np.arange(512) / 512

    def blocks(count, noise):
        tone = 200 * np.sin(2 * np.pi * 24.7 * seconds)
        return [Block("m", tone + random.normal(0, noise, 512), 512) for _ in range(count)]

    monitor = Monitor()
    assert not monitor.process(blocks(150, 10)).events
    assert happenings(monitor.process(blocks(10, 200))) == [("opened", "novel")]
