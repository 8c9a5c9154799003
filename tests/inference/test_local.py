from finevents.inference.local import usable_cores


def test_threads_follow_a_containers_quota(tmp_path):
    quota = tmp_path / "cpu.max"
    unlimited = usable_cores(quota)
    for text, cores in [("50000 100000\n", 1), ("max 100000\n", unlimited)]:
        quota.write_text(text)
        assert usable_cores(quota) == cores
