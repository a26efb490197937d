import datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from convbook.parsing import parse_columns, read_value

seeded = settings(derandomize=True, max_examples=100, deadline=None)


def parse(separator="\t", decimal=None, day_first=None, **columns):
    cells = pd.DataFrame(columns, dtype=object)
    cells.index += 2
    cells.attrs["separator"] = separator
    table = parse_columns(cells, "price", (), decimal, day_first)
    return {name: [None if pd.isna(value) else value for value in table[name]] for name in table}


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("12 500 km", 12500), ("12\xa0500,5", 12500.5), ("€ 13.500", 13500), ("$12,500", 12500), ("1.234.567", 1234567),
        ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("CHF 12'500.-", 12500), ("8.950,- €", 8950), ("12,34,567", 1234567),
        ("−5", -5), ("(250.5)", -250.5), ("250-", -250), ("-£3", -3), ("1.5e+03", 1500), ("１２", 12), ("2.0L", 2),
        ("£12k", 12000), ("80k km", 80000), ("120 m²", 120), ("0.125", 0.125), (".5", 0.5), ("5,4 l/100km", 5.4),
        ("'42", 42), ("15%", 15), (1.234, 1.234),
    ],
)  # fmt: skip
def test_numbers_as_typed(typed, number):
    assert parse(x=[typed]) == {"x": [number]}


@pytest.mark.parametrize(
    "column",
    [["A4", "Q5"], ["320d", "118i", "320"], ["10-12", "3-4"], ["01234", "90210"], ["1.2.3", "4 5"], ["inf", "e5"]],
)
def test_codes_and_names_stay_text(column):
    assert parse(x=column) == {"x": column}


@pytest.mark.parametrize("odd", ["POA", "1.2M", "$1.2 million", "500 pcm", "1000-1200", "about 900", "#DIV/0!", ""])
def test_a_price_that_is_not_a_plain_amount_is_missing(odd):
    assert parse(price=["950000", "870000", odd])["price"] == [950000, 870000, None]


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ({"x": ["1.234", "2.5"]}, 1.234),
        ({"x": ["1.234", "1.000.000"]}, 1234),
        ({"x": ["1.234"], "y": ["2,5"]}, 1234),
        ({"x": ["1,234"], "y": ["2,5"]}, 1.234),
        ({"x": ["12.500", "950"]}, 12500),
        ({"x": ["1,234"], "separator": ","}, 1234),
        ({"x": ["€ 7.950"], "y": ["1.6"], "separator": ";"}, 7950),
        ({"x": ["1.234"], "y": ["€ 7.950"]}, 1234),
        ({"x": ["1.234"], "decimal": ","}, 1234),
        ({"x": ["1.234", "1.6"], "decimal": ","}, 1.234),
    ],
)
def test_the_column_or_file_settles_a_separator(arguments, first):
    assert parse(**arguments)["x"][0] == first


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"y": ["1.5", "2"], "z": ["1,5", "2"]},
        {"y": ["1.6", "2"], "separator": ";"},
        {"y": [1.5, 2.0], "separator": ""},
    ],
)
def test_an_unsettled_separator_stops_with_line_value_and_fix(arguments):
    with pytest.raises(ValueError, match=r"line 3 has '1.234', which could mean 1.234 or 1234.*decimal="):
        parse(x=["7", "1.234"], **arguments)


@pytest.mark.parametrize("column", [["5 km", "7", "3 miles"], ["€5", "7", "5 GBP"], ["1.6 L", "2", "1600cc"]])
def test_mixed_units_stop(column):
    with pytest.raises(ValueError, match="mixes units: line . has .* but line . has"):
        parse(x=column)


def test_money_with_three_decimals_stops_if_the_file_uses_that_decimal_mark():
    with pytest.raises(ValueError, match="could mean 1.859 or 1859"):
        parse(x=["€1.859"], y=["40.5"])


def test_spellings_of_one_unit_agree():
    assert parse(x=["€5", "6 EUR", "7 Euros", "8"], y=["1 mile", "2 mi", "3 Miles", "4"]) == {
        "x": [5, 6, 7, 8],
        "y": [1, 2, 3, 4],
    }


def test_the_order_of_day_and_month_is_settled_or_stops():
    assert parse(x=["01/02/2024", "31/01/2024"])["x"][0] == pd.Timestamp("2024-02-01")
    assert parse(x=["01/02/2024"], y=["1/31/2024"])["x"][0] == pd.Timestamp("2024-01-02")
    assert parse(x=["01/02/2024"], day_first=True)["x"][0] == pd.Timestamp("2024-02-01")
    with pytest.raises(ValueError, match="line 2 has '01/02/2024'.*2024-02-01 or 2024-01-02.*day_first"):
        parse(x=["01/02/2024"])


@seeded
@given(
    st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]), st.sampled_from(["{}", "€ {}", "{} km"])
)
def test_any_amount_reads_back(cents, marks, form):
    typed = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse(x=[form.format(typed)]) == {"x": [cents / 100]}


@seeded
@given(
    st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y-%m-%dT10:30:00Z", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d 9:05"]),
)
def test_any_date_reads_back(date, form):
    assert parse(x=[date.strftime(form)]) == {"x": [pd.Timestamp(date)]}


@seeded
@given(st.text("0123456789.,-/ ()e€km'٣²", max_size=12) | st.text())
def test_no_text_crashes_the_reader(text):
    reading = read_value(text)
    assert reading is None or reading.meanings
