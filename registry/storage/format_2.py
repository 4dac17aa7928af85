"""The steps from format 1. They work on plain MessagePack, since today's classes will change."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.msgpack import decode, encode

from . import codec
from .codec import DAMAGED, unpack_array
from .store import Store, Writes

Plain = dict[str, Any]


def end_leases(_: Store, leases: dict[str, bytes]) -> Writes:
    return Writes(delete=list(leases))


def convert_motors(store: Store, states: dict[str, bytes]) -> Writes:
    """What alerts remember gets records of its own, and a summary holds its motor's alerts.

    The key changes too, so that a last write by an older process is never read.
    """
    writes = Writes(delete=list(states))
    motors = [key.removeprefix("state/") for key in states]
    summaries = store.get([f"summary/{motor}" for motor in motors])
    for motor, data, summary in zip(motors, states.values(), summaries, strict=True):
        writes.put[f"motor/{motor}"] = data  # if it is damaged, its worker will say so
        with suppress(*DAMAGED, KeyError, AttributeError):
            state = decode(data)
            writes.put[f"motor/{motor}"] = codec.encode(_motor(state))
            if summary:
                writes.put[f"summary/{motor}"] = encode(_summary(decode(summary), state))
    return writes


def convert_baselines(_: Store, stored: dict[str, bytes]) -> Writes:
    writes = Writes()
    for key, data in stored.items():
        with suppress(*DAMAGED, KeyError):
            writes.put[key] = codec.encode([old and _baseline(old) for old in decode(data)])
    return writes


def rename_appearances(_: Store, appearances: dict[str, bytes]) -> Writes:
    renamed = {key.replace("look/", "appearance/"): data for key, data in appearances.items()}
    return Writes(delete=list(appearances), put=renamed)


def mark_undone(store: Store, entries: dict[str, bytes]) -> Writes:
    writes = Writes()
    for data in entries.values():
        version, undone = decode(data)["undoes"], True
        while version and (earlier := store.get([f"log/{version}"])[0]):
            writes.put[f"undone/{version}"] = b"%d" % undone
            version, undone = decode(earlier)["undoes"], not undone
    return writes


def index_history(store: Store, entries: dict[str, bytes]) -> Writes:
    """Each entry says which motors and alerts it is about, and is listed under them."""
    writes = Writes()
    for key, data in entries.items():
        entry = decode(data)
        records = [change["after"] or change["before"] for change in entry["changes"]]
        alerts = sorted({record["id"] for record in records if record.get("revision")})
        stored = map(decode, filter(None, store.get([f"alert/{alert}" for alert in alerts])))
        motors = {record["motor"] for record in (*records, *stored) if "motor" in record}
        own = (r["id"] for r in records if r["type"] in ("MotorSettings", "Restart"))
        motors |= {name.partition("\t")[0] for name in own}
        writes.put[key] = encode(entry | {"motors": sorted(motors), "alerts": alerts})
        about = [f"who/{entry['who']}", f"action/{entry['action']}"]
        about += [f"motor/{motor}" for motor in motors] + [f"alert/{alert}" for alert in alerts]
        writes.rank |= {(f"history/{a}", str(entry["version"])): entry["version"] for a in about}
    return writes


def diagnose_shots(_: Store, shots: dict[str, bytes]) -> Writes:
    """Each gets the odds of damage to a bearing's parts, from its raw signal and its speed."""
    converted, alike = {}, defaultdict(list)
    for key, data in shots.items():
        with suppress(*DAMAGED, KeyError):
            shot = decode(data) | {"causes": np.zeros(11, np.float32)}
            samples = unpack_array(shot["window"]["samples"])[0]
            if shot["score"] > 1 and shot["shaft_hz"] > 0:
                alike[len(samples), shot["window"]["rate"]].append((shot, samples))
            converted[key] = shot
    for (_frames, rate), group in alike.items():
        from ...embedding.diagnosis.measuring import bearing_chances  # it brings SciPy

        with suppress(*DAMAGED):
            speeds = [shot["shaft_hz"] for shot, _ in group]
            chances = bearing_chances(np.array([samples for _, samples in group]), rate, speeds)
            for (shot, _), own in zip(group, chances, strict=True):
                shot["causes"][:4] = own
    return Writes(put={key: codec.encode(shot) for key, shot in converted.items()})


def give_prototypes_causes(store: Store, stored: dict[str, bytes]) -> Writes:
    """Wherever one stands, before a change or after it, so that any change can still be undone."""

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert, value))
        if not isinstance(value, dict):
            return value
        if value.get("type") != "Prototype":
            return {name: convert(field) for name, field in value.items()}
        shots = map(decode, filter(None, store.get([f"shot/{shot}" for shot in value["shots"]])))
        causes = [unpack_array(shot["causes"]) for shot in shots if "causes" in shot]
        return value | {"causes": np.mean(causes, 0)} if causes else value

    return Writes(put={key: codec.encode(convert(decode(data))) for key, data in stored.items()})


def _baseline(old: Plain) -> Plain:
    """Headroom takes the place of a first day's doubled threshold, and of the higher bar that
    alerts had on a motor with several operating points."""
    points, settled = old["shaft_hz"][1][0], old["settled"]
    headroom = np.zeros(240, np.float32)
    headroom[16:144] = 3 * (points > 2 or not settled)  # from 120 Hz, and the shaft's orders
    return old | {
        "combs": np.full(points, old["comb"], np.float32),
        "headroom": headroom,
        "threshold": old["threshold"] / (1 if settled else 2),
    }


def _motor(old: Plain) -> Plain:
    sensors = old.get("sensors", {})
    alerts = _only(old, "condition", "severity")
    if condition := alerts.get("condition"):
        places = {place["sensor"] for place in condition["alert"]["places"]}
        scores = np.array([condition.get("level", 0)] * 5 + [0], np.float32)  # no fall was known
        reported = condition.get("reported", {}).items()
        condition["reported"] = {key: {"deviation": d, "scores": scores} for key, d in reported}
        condition["generations"] = {name: sensors[name].get("generation", 0) for name in places}
    converted = {name: _sensor(sensor) for name, sensor in sensors.items()}
    return _only(old, "summarised_at") | {"sensors": converted, "alerts": alerts}


def _sensor(old: Plain) -> Plain:
    channels, earlier = old.get("channels", []), old.get("earlier_generation")
    start, sequence, interval, _ = old.get("timeline", (-1.0, -1, 0.0, 0))
    kept = "generation earlier_generation unit activity score velocity heard_at recorded_at"
    return _only(old, *kept.split()) | {
        "past_generations": {} if earlier is None else {earlier: old.get("unit")},
        "timeline": (start, sequence, interval, start),
        "channels": [_only(channel, "clock", "drift") for channel in channels],
        "alerts": _only(old, "fault", "trouble", "zone_evidence")
        | {"channels": {n: _only(c, "named", "streak") for n, c in enumerate(channels)}},
    }


def _summary(old: list[Any], state: Plain) -> list[Any]:
    motor, _, _, sensors, *_ = old
    episodes = [state.get("condition"), state.get("severity")]
    episodes += [sensor.get("fault") for sensor in state.get("sensors", {}).values()]
    live = [e["alert"] for e in episodes if e and not e["alert"]["cleared"]]
    return [motor, [[name, activity, *rest] for name, activity, _, *rest in sensors], live]


def _only(record: Plain, *names: str) -> Plain:
    return {name: record[name] for name in names if name in record}
