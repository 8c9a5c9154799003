import pytest

from tests.support.marked import argument, events, values

HEADER = "股东名称 减持期间 减持均价(元/股) 减持股数(万股) 减持比例(%)\n"


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split("|")) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (table("股东|数量（万股）", "甲|{shares:1,200}"), "12000000"),
        (table("股东|数量<br>（万股）", "甲|{shares:1,200}"), "12000000"),
        (table("股东|数量【万股/份】", "甲|{shares:1,200}"), "12000000"),
        (table("股东|减持数量/万股", "甲|{shares:1,200}"), "12000000"),
        (table("股东|本次减持（亿股）", "甲|{shares:1.2}"), "120000000"),
        (table("持股数（股）|减持数（万股）", "90,000,000|{shares:350.5}"), "3505000"),
        (table("持股数（万股）|减持数（股）", "9,000|{shares:350}"), "350"),
        (table("股东|数量（万股）", "甲|{shares:5,000股}"), "5000"),
        (table("股东|数量（万股）", "甲|{shares:30万}"), "300000"),
        (table("股东|数量（万股）", "甲|{shares:1,2}00"), "12000000"),
        (table("数量（股）|质权人", "{shares:1200}|万联证券"), "1200"),
        (table("项目|甲", "金额（万元）|{amount:880}", "保证金（元）|50"), "8800000"),
        (table("项目|金额|单位", "甲|{amount:880}|万元"), "8800000"),
        ("单位：万元" + table("项目|金额", "甲|{amount:880}"), "8800000"),
        ("单位：万股、万元" + table("数量|金额", "{shares:12}|880"), "120000"),
        ("单位：万元" + table("项目|金额（元）", "甲|{amount:880}"), "880"),
        ("单位：万元" + table("均价|金额", "{price:8.8}|880"), "8.8"),
        (table("单位：万元", "项目|金额", "甲|{amount:880}"), "8800000"),
        (table("股东|数量（万股）", "甲|1") + table("乙|{shares:12}"), "120000"),
        (
            '<table><tr><td rowspan="2">股东<td colspan="2">数量（万股）<tr><td>之前<td>本次'
            "<tr><td>甲<td>900<td>{shares:12}</table>",
            "120000",
        ),
        (HEADER + "甲 2024年4月8日 11.20 {shares:150} 0.50", "1500000"),
        (HEADER + "甲 2024年4月8日 11.20 150 {percent:0.50}", "0.5"),
        (HEADER + "甲 2024年4月8日 {price:11.20} 150 0.50", "11.2"),
        (HEADER + "甲 2024年4月8日 11.20 {shares:150} 万联证券", "1500000"),
        (HEADER + "甲 2024年4月8日 11.20 {shares:150} 平安银行", "1500000"),
        (HEADER + "甲 2024年4月8日 11.20 {shares:150}万联证券", "1500000"),
        (HEADER + "甲 2024年4月8日 11.20 {shares:150} 股票质押", "1500000"),
        ("金额(万元) 对方\n{amount:880} 元岫信托", "8800000"),
        (HEADER + "本公司保证没有重大遗漏。\n甲 4月8日 11.20 {shares:150} 0.50", "1500000"),
        ("股东质押股数\n(万\n股)质押开始日期\n甲 是 {shares:1900}2018年1月8日", "19000000"),
        ("股东 质押数（万股） 日期\n甲 {shares:24.5}0 2018/4/23", "245000"),
        ("股东 持股数量(股) 减持数量(万股)\n甲 9000000 {shares:12}", "120000"),
        ("股东 持股数量(万股) 减持数量(股)\n甲 900 {shares:1200}", "1200"),
        ("单位：人民币万元\n项目 中标金额\n甲 {amount:880}", "8800000"),
        ("质押股数（万股）：{shares:1200}", "12000000"),
        ("股东 质押股数\n甲 {shares:6000000} 2018年2月6日", "6000000"),
        ("质押了1,900万股。\n股东 质押股数\n甲 {shares:1900}", "19000000"),
        ("股东 质押股数（万股）\n甲 {shares:13000000}", "13000000"),
    ],
)
def test_a_cell_takes_its_unit_from_its_table(marked, expected):
    assert argument("stake_decrease", marked).value == expected


@pytest.mark.parametrize(
    "marked",
    [
        table("股东|数量", "甲|{shares:1,200}"),
        table("持股数量（万股）|减持数量", "900|{shares:120}"),
        table("股东|数量（万股）", "甲|1") + table("股东|数量", "乙|{shares:12}"),
        "单位：万元" + table("项目|金额", "甲|1") + table("项目|金额", "乙|{amount:12}"),
        table("股东|数量（股）", "甲|{shares:62.3}"),
        HEADER + "甲 4月8日 11.20 150 0.50\n减持完毕。其后\n乙 {shares:20}",
        HEADER + "甲 4月8日 11.20 150 0.50\n股东 减持股数\n乙 {shares:20}",
        "股东 持股数量(股) 减持数量(万股)\n甲 {shares:12}",
        "均价(元)股数(股)比例\n1月15日5.321{shares:165100}0.02%",
    ],
)
def test_a_cell_that_its_table_does_not_settle_is_null(marked):
    assert argument("stake_decrease", marked).value is None


@pytest.mark.parametrize(
    "marked",
    [
        table("项目|金额（万美元）", "甲|{amount:880}"),
        table("项目|金额（美元，万元）", "甲|{amount:880}"),
        "单位：万元 币种：美元" + table("项目|金额", "甲|{amount:880}"),
    ],
)
def test_a_header_gives_the_currency(marked):
    found = argument("contract", marked)
    assert (found.value, found.unit) == ("8800000", "USD")


@pytest.mark.parametrize(
    "marked",
    [
        table("股东|数量（万股）", "{holder:甲方}|{1.shares:10}", "合 计|{2.shares:25}"),
        HEADER + "{holder:甲方} 4月8日 11.2 {1.shares:10} 0.5\n合计 - 11.2 {2.shares:25} 0.7",
        "股东 股数\n{holder:甲方} {1.shares:10万股}\n合计\n—\n{2.shares:25万股}",
    ],
)
def test_a_total_row_is_no_event(marked):
    assert values(events("stake_decrease", marked), "shares") == [["100000"]]


def test_a_total_row_stands_for_a_table_whose_rows_were_missed():
    found = events("stake_decrease", HEADER + "{holder:甲方} 11.2 25 0.5\n合计 {shares:25}")
    assert values(found, "shares") == [["250000"]]


def test_a_total_in_prose_is_an_event():
    text = "{1.holder:甲方}减持{1.shares:10万股}，{2.holder:乙方}减持合计 {2.shares:25万股}。"
    assert len(events("stake_decrease", text)) == 2
