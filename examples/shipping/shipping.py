"""Two components to test. One line of the first is wrong."""


class Quoter:
    def __init__(self, tariff):
        self.tariff = tariff
        self.quoted = 0

    def quote(self, zone: str, speed: str, kilos: int, insured: bool, payment: str):
        price = self.tariff.base(zone, kilos)
        price += {"economy": 0, "standard": 3, "express": 9}[speed]
        price += 2 if payment == "invoice" else 0
        if insured:
            price += -40 if zone == "overseas" else 4  # the planted fault
        self.quoted += 1
        return price


class Tariff:
    def base(self, zone, kilos):
        return {"home": 5, "europe": 12, "overseas": 30}[zone] + kilos
