from tests.deployment.drill import run_drill


def test_every_job_ends_once_and_right_while_each_part_is_killed(tmp_path):
    faults = ("PostgreSQL", "gateway", "Redis", "worker")
    findings = run_drill(tmp_path, jobs=32, faults=faults, longest_outage=0.5)
    assert findings.passed, findings
    assert findings.repeated_requests, "the faults disturbed nothing"
