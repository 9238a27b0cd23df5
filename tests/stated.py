"""Find a number in a sentence, and hold it against the value that it stands for."""

NUMBER = r"(−?[\d,]*\.?\d+%?)"


def shows(text, value):
    """Whether the text is the value, rounded to the text's own digits."""
    digits = text.replace(",", "").replace("−", "-").removesuffix("%")
    step = 10.0 ** -len(digits.partition(".")[2])
    return abs(float(digits) - value * (100 if text.endswith("%") else 1)) <= step * 0.501
