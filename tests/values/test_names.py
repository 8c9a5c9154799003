import pytest

from finevents.messages import Argument
from finevents.values.compare import conflict, index_key, interval, same_name
from tests.support.marked import argument, events, values

HEADER = "证券代码：609901 证券简称：澄川科技 公告编号：2024-031\n澄川科技股份有限公司\n"
FILING = HEADER + "关于股东减持股份的公告\n"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{holder:远岫投资控股集<br>团有限公司}", "远岫投资控股集团有限公司"),
        ("{holder:远岫\u200b<b>投资</b>}", "远岫投资"),
        ("{holder:乾岳控股}", "乾岳控股"),
        ("{holder:遠岫投資}", "遠岫投資"),
        ("{holder:Far Hill\nCapital, Inc.}", "Far Hill Capital, Inc."),
        ("{holder:“远岫投资”}", "远岫投资"),
        ("{holder:张某某先生}", "张某某"),
        ("{holder:远岫投资（609902）}", "远岫投资"),
        ("{holder:远岫合伙企业（有限合伙）}", "远岫合伙企业（有限合伙）"),
        ("股东远岫投资有限公司（以下简称“远岫”）通知，{holder:远岫}减持", "远岫投资有限公司"),
        (
            "收到杭州远岫投<br>资有限公司(下称远岫投资)通知，{holder:远岫投资}",
            "杭州远岫投资有限公司",
        ),
        (
            "与上海北渚实业有限公司（以下简称「北实」或「乙方」）。{holder:乙方}",
            "上海北渚实业有限公司",
        ),
        (
            "控股股东临川远岫集团有限公司（以下简称“远岫集团”）。{holder:远岫集团}",
            "临川远岫集团有限公司",
        ),
        ("股东甲、乙两家有限公司（以下合称“远岫系”）。{holder:远岫系}", "远岫系"),
        ("听说那家颇为神秘有限公司（以下简称“远岫”）。{holder:远岫}", "远岫"),
        (FILING + "{holder:本公司}减持", "澄川科技股份有限公司"),
        ("松屿电气3月5日晚间公告，{holder:公司}减持", "松屿电气"),
        ("松屿电气：{holder:公司}减持", "松屿电气"),
        ("据悉，{holder:公司}减持", None),
    ],
)
def test_a_names_value(marked, expected):
    assert argument("stake_decrease", marked).value == expected


def test_an_alias_and_its_full_name_are_one_party():
    text = "{1.holder:临岫壹号}（以下简称“甲方”）减持{1.shares:9万股}。"
    text += "{2.holder:甲方}卖出{2.shares:9万股}"
    assert values(events("stake_decrease", text), "holder") == [["临岫壹号"]]


def test_each_company_of_a_digest_speaks_for_itself():
    text = "松屿电气公告，{1.winner:公司}中标{1.amount:1亿元}。"
    text += "青禾纸业公告，{2.winner:公司}中标{2.amount:2亿元}"
    assert values(events("bid_win", text), "winner") == [["松屿电气"], ["青禾纸业"]]


def test_the_shares_in_an_announcement_are_the_filers():
    (event,) = events("stake_decrease", FILING + "{holder:北渚实业}减持{shares:9万股}")
    (company,) = event.arguments["company"]
    assert company.text == company.value == "澄川科技股份有限公司"
    assert [(s.symbol, s.role) for s in event.securities] == [("609901.SH", "company")]


def test_a_holder_is_not_the_company_whose_shares_it_sells():
    text = FILING + "{holder:北渚实业}减持{shares:9万股}，{company:北渚实业}"
    assert values(events("stake_decrease", text), "company") == [["澄川科技股份有限公司"]]


@pytest.mark.parametrize(
    "marked",
    [
        FILING + "{holder:公司}减持青禾纸业{shares:9万股}",
        HEADER + "关于子公司减持青禾纸业股票的公告\n{holder:澄川创投}减持{shares:9万股}",
    ],
)
def test_shares_that_the_filer_holds_are_not_its_own(marked):
    (event,) = events("stake_decrease", marked)
    assert "company" not in event.arguments


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("远岫投资", "杭州远岫投资管理有限公司", True),
        ("远岫集团", "远岫投资控股集团有限公司", True),
        ("遠岫投資", "远岫投资", True),
        ("临川银行", "临川银行股份有限公司", True),
        ("深圳市远岫投资有限公司", "深圳远岫投资有限责任公司", True),
        ("中国银行", "中国临川银行", False),
        ("北京银行", "上海银行", False),
        ("杭州远岫投资", "苏州远岫投资", False),
        ("远岫投资有限公司", "远岫投资控股有限公司", False),
        ("远岫一号", "远岫二号", False),
        ("张伟", "张伟民", False),
    ],
)
def test_two_spellings_of_a_name(first, second, same):
    assert same_name(first, second) == same_name(second, first) == same
    assert not same or index_key(first) == index_key(second)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("1.2亿元", "1.2345亿元", True),
        ("2.35亿元", "234,680,000元", True),
        ("逾2亿元", "2.3亿元", True),
        ("近3亿元", "2.86亿元", True),
        ("不超过2亿元", "1-2亿元", True),
        ("1亿元", "1.3亿元", False),
        ("300万元", "301万元", False),
        ("1.2亿元", "1.3亿元", False),
        ("2亿元", "2亿美元", False),
        ("1-2亿元", "2-3亿元", False),
    ],
)
def test_two_roundings_of_a_figure(first, second, same):
    a, b = (argument("contract", "{amount:" + text + "}") for text in (first, second))
    assert conflict(a, b, "money") == conflict(b, a, "money") == (not same)
    assert not same or max(interval(a)[0], interval(b)[0]) <= min(interval(a)[1], interval(b)[1])


def test_a_month_does_not_conflict_with_its_days():
    month, day, other = (
        Argument(text="", field="text", start=0, end=0, confidence=1, value=value)
        for value in ("2024-03", "2024-03-05", "2024-03-06")
    )
    assert not conflict(month, day, "date")
    assert conflict(day, other, "date")
