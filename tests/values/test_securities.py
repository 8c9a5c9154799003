import pytest

from finevents.errors import SetupError
from finevents.values.securities import Listing, Securities
from tests.support.marked import events

LIST = [
    ("609901", "SH", "澄川科技", "澄川科技股份有限公司"),
    ("009901", "SZ", "松屿电气", "松屿电气股份有限公司"),
    ("009902", "SZ", "*ST青禾", "青禾纸业股份有限公司"),
    ("009903", "SZ", "岚汀Ａ", "岚汀能源股份有限公司"),
    ("609904", "SH", "北渚实业", "上海北渚实业股份有限公司"),
    ("309904", "SZ", "北渚实业", "深圳北渚实业股份有限公司"),
    ("609905", "SH", "临川银行", "临川银行股份有限公司"),
    ("09905", "HK", "临川银行", "临川银行股份有限公司"),
    ("309906", "SZ", "机器人", "远岫机器人股份有限公司"),
]
CSV = "code,exchange,short_name,full_name\n"


def links(marked, event_type="acquisition", securities=LIST):
    (event,) = events(event_type, marked, securities=securities)
    return " ".join(f"{s.role}={s.symbol}" for s in event.securities)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("(609901)", "609901.SH"),
        ("（689901）", "689901.SH"),
        ("（309901.SZ）", "309901.SZ"),
        ("(609901.SS)", "609901.SH"),
        ("(SZ009901)", "009901.SZ"),
        ("(009901,SZ)", "009901.SZ"),
        ("(行情009901,诊股)", "009901.SZ"),
        ("（证券代码：929901）", "929901.BJ"),
        ("(839901.BJ)", "839901.BJ"),
        ("(9901.HK)", "09901.HK"),
        ("(09901)", "09901.HK"),
        ("(港股09901)", "09901.HK"),
        ("(609901.SH，09901.HK)", "609901.SH 09901.HK"),
        ("(839901)", ""),
        ("(839901.OC)", ""),
        ("(009930.KS)", ""),
        ("(2019)", ""),
        ("(600000股)", ""),
        ("（债券代码：009901）", ""),
        ("\n(609901)", ""),
    ],
)
def test_an_inline_code(code, expected):
    found = links("{acquirer:澄川科技}" + code + "完成收购", securities=())
    assert found.replace("acquirer=", "") == expected


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("证券代码：609901 证券简称：澄川科技", "filer=609901.SH"),
        ("股票简称：*ST澄川;股票代码：009901;公告编号：2024-1", "filer=009901.SZ"),
        ("证券代码：839901 证券简称：澄川科技", "filer=839901.BJ"),
        ("澄川科技有限公司\n（股份代號：991）", "filer=00991.HK"),
        ("债券代码：009911 债券简称：24澄川 证券代码：309901", "filer=309901.SZ"),
        ("证券代码：839901 证券简称：澄川科技 主办券商：青禾证券", ""),
        ("受青禾纸业（证券代码：009902）影响，", ""),
    ],
)
def test_a_headers_code(header, expected):
    assert links(header + "\n{acquirer:远岫投资}完成收购", securities=()) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            "{acquirer:澄川科技}收购{target:松屿电气股份有限公司}",
            "acquirer=609901.SH target=009901.SZ",
        ),
        ("{acquirer:ST青禾}收购{target:岚汀A}", "acquirer=009902.SZ target=009903.SZ"),
        ("{acquirer:澄川科技}(309999)收购", "acquirer=309999.SZ"),
        ("{acquirer:临川银行}收购", "acquirer=609905.SH acquirer=09905.HK"),
        ("{acquirer:上海北渚实业股份有限公司}收购", "acquirer=609904.SH"),
        ("澄川科技公告，{acquirer:公司}收购", "acquirer=609901.SH"),
        ("澄川科技公告，子公司{acquirer:澄川创投}收购", "filer=609901.SH"),
        ("{acquirer:北渚实业}收购", ""),
        ("{acquirer:澄川科技集团}收购", ""),
        ("{acquirer:澄川科技}集团收购", ""),
        ("澄川科技集团有限公司（以下简称“澄川科技”）称，{acquirer:澄川科技}收购", ""),
        ("{acquirer:远岫投资}收购{target:机器人}业务", ""),
        ("{acquirer:远岫投资}完成收购，对手有松屿电气(009901)。", ""),
        ("松屿电气：{acquirer:远岫投资}的收购值得关注", ""),
    ],
)
def test_links_by_the_list(marked, expected):
    assert links(marked) == expected


def test_a_parent_that_shares_its_companys_name_gets_no_link():
    text = "{company:澄川科技}公告，控股股东{holder:澄川科技}减持{shares:9万股}"
    assert links(text, "stake_decrease") == "company=609901.SH"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CSV + "009901,SZ,松屿电气,松屿电气股份有限公司\n", "utf-8"),
        (CSV + "9901,sz, 松屿电气 ,松屿电气股份有限公司\r\n\r\n", "gbk"),
        ("证券列表\n" + CSV + "009901.SZ,,松屿电气,松屿电气股份有限公司\n" * 2, "utf-8-sig"),
    ],
)
def test_a_list_as_people_save_it(tmp_path, content, encoding):
    path = tmp_path / "list.csv"
    path.write_bytes(content.encode(encoding))
    assert Securities.load(path).listings == [Listing(*LIST[1])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "60990A,SH,甲,甲公司\n", r"list.csv:2: the code '60990A'"),
        (CSV + "609901,NYSE,甲,甲公司\n", "must be SH, SZ, BJ or HK"),
        (CSV + "609901.SH,SZ,甲,甲公司\n", "fit the code"),
        (CSV + "6099,SH,甲,甲公司\n", "6099 is not a code of SH"),
        (CSV + "609901,SH,,\n", "neither a short_name"),
        ("code,exchange,name\n609901,SH,甲\n", "no column short_name"),
        (CSV, "no securities"),
        ("a,b\n1,2\n", "no header"),
    ],
)
def test_a_bad_list_is_refused_by_line_and_cause(tmp_path, content, message):
    path = tmp_path / "list.csv"
    path.write_text(content, encoding="utf-8")
    with pytest.raises(SetupError, match=message):
        Securities.load(path)
