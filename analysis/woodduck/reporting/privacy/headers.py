"""What a column's header says that it holds."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache

from woodduck.reporting.privacy.words import humped_words, is_unspaced, known


class Topic(Enum):
    """Those with a list of the same name in words.toml are found by it."""

    PERSONAL_NAME = auto()
    LOGIN = auto()
    PHONE = auto()
    ACCOUNT = auto()
    ADDRESS = auto()
    STREET = auto()
    BIRTH = auto()
    # Somebody in a role, such as owner. Its values may be names, or kinds of owner.
    PERSON = auto()
    THINGS = auto()
    MEASURES = auto()
    # The name of something that the header doesn't say.
    NAME = auto()
    # An id that is no account's, such as customer_id.
    KEY = auto()
    # Something else about somebody, as in doctor_on_call or customer_segment.
    OF_A_PERSON = auto()
    UNKNOWN = auto()


_LISTED = [topic for topic in Topic if topic not in (Topic.KEY, Topic.OF_A_PERSON, Topic.UNKNOWN)]
_DETAILS = (Topic.PERSONAL_NAME, Topic.LOGIN, Topic.PHONE, Topic.ADDRESS)
# Shorter words turn up inside others by chance.
_SHORTEST_PART = 3


def topic_of(header: str) -> Topic:
    """The last word decides, so store_manager is a person and customer_city a place."""
    parts = (part for word in humped_words(header) for part in _parts(word))
    if not (words := [part for part in parts if part not in known("filler")]):
        return Topic.UNKNOWN
    topics = [_topic(word) for word in words]
    if (joined := _topic("".join(words[-2:]))) in (Topic.PERSONAL_NAME, Topic.LOGIN):
        return joined
    if Topic.BIRTH in topics and Topic.THINGS not in topics:
        return Topic.BIRTH
    if Topic.NAME in (topics[0], topics[-1]):
        return _named(topics)
    return _numbered(words, topics) or _headed(words, topics)


def _headed(words: Sequence[str], topics: Sequence[Topic]) -> Topic:
    if topics[-1] in (Topic.ADDRESS, Topic.STREET) and known("premises") & set(words):
        return Topic.THINGS
    if topics[-1] is Topic.UNKNOWN and Topic.PERSON in topics:
        return Topic.OF_A_PERSON
    # Other languages put the detail first: telefono_cliente.
    return topics[0] if topics[0] in _DETAILS and topics[-1] is Topic.PERSON else topics[-1]


def _named(topics: Sequence[Topic]) -> Topic:
    """Whose name it is stands before the word in English, and after it in French."""
    owners = [topic for topic in topics if topic not in (Topic.NAME, Topic.UNKNOWN)]
    if not owners or owners[-1] is Topic.ACCOUNT:
        return Topic.NAME
    people = (Topic.PERSON, Topic.PERSONAL_NAME, Topic.LOGIN)
    return owners[-1] if owners[-1] in people else Topic.THINGS


def _numbered(words: Sequence[str], topics: Sequence[Topic]) -> Topic | None:
    """What an id or a number stands for; None if the header names neither."""
    registered = not known("account", "registers").isdisjoint(words)
    if words[-1].endswith("id") and topics[-1] is Topic.UNKNOWN:
        return Topic.ACCOUNT if registered and words[-1] == "id" else Topic.KEY
    if known("number").isdisjoint((words[0], words[-1])):
        return None
    if registered or (Topic.PERSON in topics and Topic.PHONE not in topics):
        return Topic.ACCOUNT
    return next((topic for topic in (Topic.PHONE, Topic.THINGS) if topic in topics), Topic.UNKNOWN)


def _topic(word: str) -> Topic:
    return _topics().get(word) or _topics().get(word.removesuffix("s"), Topic.UNKNOWN)


@cache
def _topics() -> dict[str, Topic]:
    return {word: topic for topic in reversed(_LISTED) for word in known(topic.name.lower())}


def _parts(word: str) -> list[str]:
    """Split a compound such as PHONENUMBER, Kundenname or 고객명 before its last known word."""
    if word in _topics() or word in known("number"):
        return [word]
    for cut in range(1, len(word)):
        head, tail = word[:cut], word[cut:]
        if tail not in _topics() and tail not in known("number"):
            continue
        if is_unspaced(word):
            return [*_parts(head), tail]
        # German joins its compounds with an n or an s.
        stems = [stem for stem in (head, head[:-1], head[:-2]) if stem in _topics()]
        if stems and len(stems[0]) >= _SHORTEST_PART:
            return [stems[0], tail]
    return [word]
