import datetime
import os
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from listing_files import write_dvm_car, write_photo

from convbook import tables
from convbook.listings import find_table, load_listings

CLEAN = """make,registered,mileage,engine,price,photo
Citroën,2014-03-25,125000,1.6,7950.5,photos/a.jpg
Škoda,2016-11-02,,1.25,11200,photos/café b.jpg
"""
GERMAN = """Autohaus; Bestand

 Make ;REGISTERED;Mileage;Engine;Price (€);Photo;
Citroën;25.03.2014;125.000 km;1,6 l;7.950,50 €;C:\\Users\\Jo\\Autos\\Photos\\A.JPG;
;;;;;;
Škoda ;02.11.2016;n/a;1,25 l;11.200 €;photos\\café b.jpg;
Total;;125.000 km;;19.150,50 €;;
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVBOOK_CACHE", str(tmp_path / "cache"))
    for seed, name in enumerate(["a.jpg", "café b.jpg"]):
        write_photo(tmp_path / "cars" / "photos" / name, seed)
    return tmp_path / "cars"


def load(folder, content, encoding="utf-8", name="cars.csv", **options):
    (folder / name).write_bytes(content.encode(encoding))
    return load_listings(folder / name, **options)


def test_a_clean_table(folder):
    listings = load(folder, CLEAN)
    assert list(listings.iloc[0]) == [
        "Citroën",
        pd.Timestamp("2014-03-25"),
        125000,
        1.6,
        7950.5,
        folder / "photos/a.jpg",
    ]
    assert listings["mileage"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "windows-1252"),
        ("sep=,\n" + CLEAN.replace(",", ", "), "utf-8"),
        (CLEAN.replace("photos/", ""), "utf-8"),
        (CLEAN.replace("é", "e\u0301").replace("ë", "e\u0308"), "utf-8"),
        (GERMAN, "windows-1252"),
    ],
)
def test_forms_of_one_table_read_alike(folder, text, encoding):
    pd.testing.assert_frame_equal(load(folder, text, encoding), load(folder, CLEAN))


def test_a_workbook_with_a_cover_sheet_and_a_title(folder):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    sheet.append(["Stock"])
    sheet.append([None, "Make", "Registered", "Mileage", "Engine", "Price", "Photo"])
    sheet.append([None, "Citroën", datetime.date(2014, 3, 25), "125 000 km", 1.6, 7950.5, "photos/a.jpg"])
    sheet.append([None, "Škoda", datetime.datetime(2016, 11, 2), None, 1.25, "€11,200", "photos/café b.jpg"])
    book.save(folder / "cars.XLSX")
    pd.testing.assert_frame_equal(load_listings(folder / "cars.XLSX"), load(folder, CLEAN))


def test_target_and_photo_keep_the_spelling_asked_for(folder):
    listings = load(folder, "PREIS;bild\n5;photos/a.jpg", target="Preis", photo="Bild")
    assert list(listings) == ["Preis", "Bild"]


def test_unusable_rows_and_cells_are_counted_and_named(folder, capsys):
    (folder / "broken.jpg").write_text("not a photo")
    rows = ["5,1,a.jpg", "POA,2,a.jpg", "0,3,a.jpg", "6,4,gone.jpg", "7,5,broken.jpg", "8,6,", "9,ask,a.jpg"]
    assert load(folder, "\n".join(["price,doors,photo", *rows]))["price"].tolist() == [5, 9]
    printed = capsys.readouterr().out
    for part in [
        "5 rows",
        "line 3: 'POA'",
        "line 4: '0'",
        "line 5: there is no photo 'gone.jpg'",
        "line 8, doors: 'ask'",
    ]:
        assert part in printed
    assert "line 6: Cannot read broken.jpg" in printed and "line 7: it names no photo" in printed


def test_a_missing_photo_is_not_replaced_by_a_namesake(folder):
    rows = ["1,photos/a.jpg", "2,other/a.jpg", r"3,C:\ads\3\a.jpg", r"4,C:\ads\4\a.jpg"]
    assert load(folder, "\n".join(["price,photo", *rows]))["price"].tolist() == [1]


def test_a_column_can_be_kept_as_text(folder):
    text = "Model,price,photo\n206,1,a.jpg\n307,1,a.jpg\nPartner,1,a.jpg"
    assert load(folder, text, text=["Model"])["model"].tolist() == ["206", "307", "Partner"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("cost;picture\n1;a.jpg", "seem to be: cost, picture"),
        ("price,photo\n", "no rows under its header"),
        ("price,photo\n1,https://example.org/a.jpg", "web address"),
        ("price,photo\n12,500,a.jpg", "Line 2 has 3 cells"),
        ("price,Price,photo\n1,2,a.jpg", "both called 'price'"),
        ('price,photo,note\n1,a.jpg,"new\n2,a.jpg,old\n3,a.jpg,old', "Line 2 opens a quote"),
        ('note,price,photo\n"new,1,a.jpg\nold,2,a.jpg', "Line 2 opens a quote"),
        ("price;photo\n\n12.500;a.jpg", "line 3 has '12.500'"),
    ],
)
def test_a_bad_table_names_its_cause(folder, text, message):
    with pytest.raises(ValueError, match=message):
        load(folder, text)


def test_a_quoted_cell_may_have_several_lines(folder):
    assert (
        load(folder, 'price,note,photo\n1,"Clean,\nquiet, cheap, red",a.jpg')["note"][0] == "Clean, quiet, cheap, red"
    )


@pytest.mark.parametrize(("name", "message"), [("cars.xlsx", "damaged"), ("cars.xls", "Save cars.xls as .xlsx")])
def test_an_unreadable_workbook(folder, name, message):
    with pytest.raises(ValueError, match=message):
        load(folder, CLEAN, name=name)


def test_the_size_limit_also_counts_what_a_workbook_unpacks_to(folder, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        load(folder, CLEAN * 10)
    with zipfile.ZipFile(folder / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", " " * 2000)
    with pytest.raises(ValueError, match="limit"):
        load_listings(folder / "big.xlsx")


def test_a_folder_or_zip_is_listings_only_if_it_holds_such_a_table(folder):
    (folder / "labels.csv").write_text("file,label\na.jpg,cat")
    assert find_table(folder) is None and find_table("cutouts") is None
    load(folder, CLEAN)
    assert find_table(folder) == folder / "cars.csv"
    assert len(load_listings(shutil.make_archive(folder.parent / "all", "zip", folder.parent, "cars"))) == 2


def test_dvm_car_has_a_row_for_each_photo_of_an_advert(tmp_path, capsys):
    listings = load_listings(write_dvm_car(tmp_path / "dvm", 12))
    assert listings["adv_id"].tolist() == [f"7_{number % 3}$${number}" for number in range(2, 12) for _ in "12"]
    assert all(f"$${advert}$$" in path.name for advert, path in zip(listings["adv_id"], listings["photo"], strict=True))
    assert listings.loc[0, ["genmodel", "runned_miles", "engin_size", "price"]].tolist() == ["100", 1, 2, 7514]
    printed = capsys.readouterr().out
    assert "Left out 2 rows" in printed and "7_0$$0 has no photo" in printed and "'Uknown'" in printed


@pytest.mark.skipif("CONVBOOK_EXTRA_DATA" not in os.environ, reason="CONVBOOK_EXTRA_DATA is not set")
def test_real_houses_agree_with_pandas():
    path = Path(os.environ["CONVBOOK_EXTRA_DATA"]) / "houses" / "listings.csv"
    ours, theirs = (table.drop(columns="photo") for table in (load_listings(path), pd.read_csv(path)))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
