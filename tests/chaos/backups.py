"""Backups of a fleet under load, each checked for being of one moment."""

import threading
from contextlib import suppress

from judder.monitor.state.loading import read_motors
from judder.monitor.state.records import MOTORS
from judder.registry import Registry, open_store
from judder.registry.errors import NotFound, StoreUnavailable
from judder.registry.storage.backup import back_up, restore


class Backups(threading.Thread):
    def __init__(self, place, file):
        super().__init__(daemon=True)
        self.place, self.file = place, file
        self.taken, self.damaged, self.finish = 0, 0, threading.Event()

    def run(self):
        while not self.finish.wait(3):
            with suppress(NotFound, StoreUnavailable):
                self.take()

    def take(self):
        back_up(open_store(self.place), self.file)
        restore(copy := open_store(), self.file)
        for motor in read_motors(copy, copy.page(MOTORS), Registry(copy).log.knowledge):
            self.damaged += motor.damaged or any(s.state.damaged for s in motor.sensors.values())
        self.taken += 1

    def take_last(self):
        self.finish.set()
        self.join()
        self.take()
