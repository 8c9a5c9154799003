import json

from finevents.cli.main import BAD_INPUT, run

FLASH = "澄川科技：股东远岫投资拟减持不超过300万股。"


def test_without_files_it_measures_the_sample_news(capsys):
    assert run(["bench", "--seconds", "0"]) == 0
    assert "latency p99 ms" in capsys.readouterr().out


def test_it_measures_the_good_items_and_names_the_bad(tmp_path, capsys):
    news = tmp_path / "news.jsonl"
    news.write_text(json.dumps({"text": FLASH * 50}) + '\n{"id": "no text"}\n')
    assert run(["bench", str(news), "--seconds", "0", "--json"]) == BAD_INPUT
    printed = capsys.readouterr()
    figures = json.loads(printed.out)
    assert "news.jsonl:2" in printed.err
    assert (figures["items_read"], figures["mean_characters"]) == (1, 50 * len(FLASH))
    assert figures["characters_per_second"] > figures["items_per_second"] > 0
    assert figures["latency_p99_ms"] >= figures["latency_p50_ms"] > 0


def test_a_file_with_nothing_to_measure_is_refused(tmp_path, capsys):
    news = tmp_path / "news.jsonl"
    news.write_text('{"id": "1", "withdrawn": true}\n')
    assert run(["bench", str(news)]) == BAD_INPUT
    assert "no news to measure" in capsys.readouterr().err
