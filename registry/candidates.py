"""Novel alerts that look alike are one candidate for a new fault, which one label settles."""

from collections.abc import Mapping, Sequence

import numpy as np

from .alerts import Alert
from .likeness import OTHER_TONES, Looks, unlikeness
from .records import Prototype, Setup


def group_alerts(
    alerts: Sequence[Alert], looks: Mapping[str, Prototype], setup: Setup
) -> list[list[Alert]]:
    """Every alert, in groups. Each member is one that the group's oldest would name, if taught."""
    looks = {key: look for key, look in looks.items() if look.space == setup.space}
    novel = [alert for alert in alerts if alert.kind == "novel" and alert.id in looks]
    novel.sort(key=lambda alert: alert.arrived_at)
    groups = [[alert] for alert in alerts if alert.kind != "novel" or alert.id not in looks]
    every = Looks.of_prototypes([looks[alert.id] for alert in novel])
    left = np.arange(len(novel))
    while len(left):
        oldest, rest = every[left[0]], every[left]
        reach = looks[novel[left[0]].id].reach
        alike = unlikeness(rest.vector, oldest.vector, setup.metric) <= reach
        tones, elsewhere = rest.tones_match(oldest), rest.elsewhere(oldest)
        alike = np.where(elsewhere, (tones >= 0) | (alike & ~(tones < -OTHER_TONES)), alike)
        alike[0] = True
        groups.append([novel[row] for row in left[alike]])
        left = left[~alike]
    return sorted(groups, key=lambda group: -max(alert.arrived_at for alert in group))
