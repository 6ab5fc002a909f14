"""Threads that share a bounded store. Prints their events, to check against store.rules."""

import json
import threading


class Store:
    """A ring of slots. Events are logged under its lock, so their order is the true one."""

    def __init__(self, size=6):
        self.slots = [(None, None)] * size
        self.head = self.tail = self.count = 0
        self.changed = threading.Condition()
        self.events = []

    def has_room(self):
        return self.count < len(self.slots)

    def has_items(self):
        return self.count > 0

    def put(self, producer, item):
        with self.changed:
            self.changed.wait_for(self.has_room)
            self.slots[self.tail] = (producer, item)
            self.tail = (self.tail + 1) % len(self.slots)
            self.note(+1, event="produce", by=producer, item=item)

    def get(self, consumer):
        with self.changed:
            self.changed.wait_for(self.has_items)
            maker, item = self.slots[self.head]
            self.head = (self.head + 1) % len(self.slots)
            self.note(-1, event="consume", by=consumer, maker=maker, item=item)

    def note(self, change, **event):
        self.count += change
        self.events.append(event)
        self.changed.notify_all()


def workers(store, pairs, items):
    """As many producers as consumers, each for this many items; none is started yet."""

    def produce(n):
        for i in range(items):
            store.put(f"p{n}", n * items + i)

    def consume(n):
        for _ in range(items):
            store.get(f"c{n}")

    return [
        [threading.Thread(target=work, args=(n,), daemon=True) for n in range(pairs)]
        for work in (produce, consume)
    ]


if __name__ == "__main__":
    store = Store()
    producers, consumers = workers(store, pairs=2, items=20)
    for thread in producers + consumers:
        thread.start()
    for thread in producers + consumers:
        thread.join()
    print(*map(json.dumps, store.events), sep="\n")
