import re
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from finevents.catalogue import Catalogue
from finevents.extraction.piee.distance import closest, internal_distance
from finevents.extraction.piee.filling import fill
from finevents.extraction.records import Mention
from finevents.text.document import Document


def filled(text, event_type, **patterns):
    """The records, when every match of a role's pattern is a mention."""
    document = Document(text)
    mentions = {
        role: [Mention(*match.span(), 0.9) for match in re.finditer(pattern, document.text)]
        for role, pattern in patterns.items()
    }
    return [
        {
            role: "|".join(document.text[m.start : m.end] for m in ms)
            for role, ms in r.arguments.items()
        }
        for r in fill(document, event_type, mentions, Catalogue.default())
    ]


@given(st.lists(st.lists(st.integers(0, 300), min_size=1, max_size=4), min_size=1, max_size=4))
def test_the_closest_choice_is_that_of_trying_every_combination(starts):
    candidates = {str(i): [Mention(s, s + 3, 1) for s in each] for i, each in enumerate(starts)}
    every = (dict(zip(candidates, c, strict=True)) for c in product(*candidates.values()))
    assert internal_distance(closest(candidates)) == min(map(internal_distance, every))


def test_a_death_is_that_of_the_person_beside_the_trigger_word():
    text = "澄川科技董事长林澈表示，董事会全体成员深感悲痛。澄川科技的董事沈砚因病去世。"
    records = filled(text, "executive_death", company="澄川科技", person="林澈|沈砚")
    assert records == [{"company": "澄川科技", "person": "沈砚"}]


def test_each_share_count_takes_its_nearest_holder_by_the_full_name():
    text = "远岫创业投资有限公司系股东。林澈减持5万股；另据通知，远岫创投减持8万股。"
    records = filled(
        text, "stake_decrease", holder="远岫创业投资有限公司|远岫创投|林澈", shares=r"\d万股"
    )
    assert records == [
        {"shares": "5万股", "holder": "林澈"},
        {"shares": "8万股", "holder": "远岫创业投资有限公司"},
    ]


def test_a_parent_is_no_abbreviation_of_its_subsidiary():
    text = "远岫(上海)有限公司未参与。远岫有限公司减持8万股。"
    (record,) = filled(text, "stake_decrease", holder=r"远岫\S*?公司", shares="8万股")
    assert record["holder"] == "远岫有限公司"


def test_a_table_is_read_by_rows_with_the_cells_that_the_model_missed():
    text = (
        "股东 日期 本次增持股票数量(万股) 均价\n林澈 2019-01-02 11 5.1\n2019-01-03 12 5.2\n"
        "沈砚 2019-01-04 13 5.3\n合计 - 36 5.2\n"
    )
    records = filled(
        text, "stake_increase", holder="林澈|沈砚", shares="11|13", start_date="2019-01-02"
    )
    assert [(r["holder"], r["start_date"], r["shares"]) for r in records] == [
        ("林澈", "2019-01-02", "11"),
        ("林澈", "2019-01-03", "12"),
        ("沈砚", "2019-01-04", "13"),
    ]


def test_an_html_table_gives_its_share_counts_from_the_header_alone():
    rows = [
        ("股东", "质押股数", "质权人"),
        ("林澈", "700", "青禾银行"),
        ("沈砚", "900", "北辰证券"),
    ]
    cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    text = f"共质押1600股。<table>{cells}</table>"
    records = filled(
        text, "share_pledge", pledgor="林澈|沈砚", pledgee="青禾银行|北辰证券", shares="1600股"
    )
    assert [(r["pledgor"], r["shares"], r["pledgee"]) for r in records] == rows[1:]


def test_an_enumeration_fills_a_role_that_takes_many():
    text = "北辰证券称，澄川科技、沅汐电子与青禾银行达成战略合作。"
    records = filled(
        text, "strategic_cooperation", partner="北辰证券|..科技|..电子|..银行", trigger="合作"
    )
    assert records == [{"partner": "澄川科技|沅汐电子|青禾银行"}]


def test_values_without_a_party_are_no_event():
    assert filled("减持5万股。", "stake_decrease", shares="5万股") == []
