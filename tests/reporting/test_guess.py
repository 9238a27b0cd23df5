"""Which columns are taken to be personal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reporting.people import EMAILS, FAMILY, LOGINS, NAMES, PHONES
from woodduck.reporting.privacy.guess import Holds, Sampled, guess

PAIRS = [name.split() for name in NAMES]
NUMBERS = [str(number) for number in PHONES]
TOWNS = ["Austin", "Charlotte", "Leeds", "Victoria", "Lyon", "Osaka", "Madison", "San Jose"]


def holds(header, values):
    return guess(Sampled(header, "number" if values[0].isdecimal() else "text", values))


@pytest.mark.parametrize(
    ("header", "values", "expected"),
    [
        ("col3", NAMES, Holds.NAMES),
        ("col3", [f"{family}, {given}".upper() for given, family in PAIRS], Holds.NAMES),
        ("col3", [f"{given[0]}. {family}" for given, family in PAIRS], Holds.NAMES),
        ("col3", ["김민준", "이서연", "박지훈", "최수아"], Holds.NAMES),
        ("col3", ["王伟", "李秀英", "张敏", "刘洋"], Holds.NAMES),
        ("col3", ["佐藤 花子", "鈴木一郎", "田中 翔"], Holds.NAMES),
        ("col3", ["Иванов Пётр", "Ольга Зорина", "Анна Белых"], Holds.NAMES),
        ("col3", [f"{a} / {b}" for a, b in zip(NAMES, NAMES[::-1], strict=True)], Holds.NAMES),
        ("queue", [*TOWNS, "John Smith", "Mary Jones", "David Miller"], Holds.NAMES),
        ("col3", LOGINS, Holds.LOGINS),
        ("opened_by", [f"CORP\\{login}" for login in LOGINS], Holds.LOGINS),
        ("col3", EMAILS, Holds.EMAILS),
        ("col3", [f"+44 7700 {n[4:]}" for n in NUMBERS], Holds.PHONES),
        ("col3", [f"({n[:3]}) {n[3:6]}-{n[6:]}" for n in NUMBERS], Holds.PHONES),
        ("col3", NUMBERS, Holds.ACCOUNTS),
        ("col3", [f"DE8937040044{n}" for n in NUMBERS], Holds.ACCOUNTS),
        ("col3", [f"{n[:3]}-{n[3:5]}-{n[6:]}" for n in NUMBERS], Holds.ACCOUNTS),
        ("col3", [f"192.0.2.{n}" for n in range(40)], Holds.NETWORK_ADDRESSES),
        ("col3", [f"{n} Alder Road" for n in range(40)], Holds.ADDRESSES),
        ("col3", [f"Lindenstraße {n}" for n in range(40)], Holds.ADDRESSES),
        *[(role, FAMILY, Holds.NAMES) for role in ("owner", "sales_rep", "Doctor", "storeManager")],
        *[(h, FAMILY, Holds.NAMES) for h in ("Kundenname", "nom du client", "apellido", "고객명")],
        ("vendor", NAMES, Holds.NAMES),
        ("user_name", ["xx_zorv", "q77", "brum1"], Holds.LOGINS),
        ("Telefonnummer", [n[:7] for n in NUMBERS], Holds.PHONES),
        ("ACCOUNTNUMBER", [n[:6] for n in NUMBERS], Holds.ACCOUNTS),
        ("national_id", [n[:8] for n in NUMBERS], Holds.ACCOUNTS),
        ("date_of_birth", ["19800102", "19751130"], Holds.BIRTHS),
    ],
)
def test_people_are_found_by_header_or_by_values(header, values, expected):
    assert holds(header, values) == expected


@pytest.mark.parametrize(
    ("header", "values"),
    [
        *[(header, TOWNS) for header in ("city", "customer_city", "store name", "col3")],
        ("product_name", ["Billy", "Oliver", "Victoria Sponge", "Earl Grey", "Nina"]),
        ("hotel", ["Grace Hotel", "The Alexander", "Hotel Maria"]),
        ("name", ["ford torino", "buick skylark 320", "amc rebel sst", "datsun pl510"]),
        ("hair", ["Brown", "White", "Gray", "Black"]),
        ("owner", ["First Owner", "Second Owner", "Test Drive Car"]),
        ("customer", ["Acme Ltd", "Globex Inc", "Initech GmbH"]),
        ("customer_type", ["Transient", "Contract", "Group"]),
        ("phone", ["Pixel 8", "Galaxy S21", "iPhone 15"]),
        ("own_telephone", ["yes", "none"]),
        ("store_address", [f"{n} Alder Road" for n in range(40)]),
        ("version", [f"10.0.{n}.1" for n in range(40)]),
        ("barcode", NUMBERS),
        ("created", [str(1_700_000_000 + 977 * n) for n in range(40)]),
        ("customers", [n[:7] for n in NUMBERS]),
        ("account_balance", [n[:6] for n in NUMBERS]),
        ("birth_weight", ["3200", "2950"]),
        ("지역", ["강남구", "서초구", "송파구"]),
        ("month", ["8-Jan", "9-Jan", "1-Jun"]),
    ],
)
def test_products_places_and_kinds_are_not_people(header, values):
    assert holds(header, values) is None


@given(st.text(max_size=12), st.lists(st.text(min_size=1, max_size=20), max_size=8))
def test_addresses_are_found_under_any_header_and_among_any_values(header, others):
    assert guess(Sampled(header, "text", [*others, *EMAILS[:20]])) is not None
    for family in ("text", "number"):
        guess(Sampled(header, family, others))
