"""How results are written in the field's notation."""


class Numbered:
    """A problem whose least number of rows has a name."""

    @property
    def number_name(self) -> str:
        """Such as `CAN(2,8,3)`."""
        raise NotImplementedError

    def between(self, lower: int | None, upper: int | None) -> str:
        """What two bounds say of that number. One of them may be missing."""
        name = self.number_name
        if lower is None or upper is None:
            return f"{name} <= {upper}" if lower is None else f"{name} >= {lower}"
        return f"{name} = {lower}" if lower == upper else f"{lower} <= {name} <= {upper}"

    def array_name(self, rows: int) -> str:
        """The name of an array with this many rows, such as `CA(13;2,8,3)`."""
        return self.number_name.replace("N(", f"({rows};")
