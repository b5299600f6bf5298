"""A diagnostics report as text for a bug report."""

from tomdemo.records.diagnostics import CheckResult, DiagnosticsReport


def format_diagnostics(report: DiagnosticsReport) -> str:
    """Return Markdown whose columns are also aligned as plain text."""
    environment = report.environment
    header = ["Architecture", "Path", "Result", "Relative error", "Tolerance", "Seconds", "Peak GB"]
    rows = [header, *map(_format_check, report.checks)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    failure_count = sum(not check.passed for check in report.checks)
    return "\n".join(
        [
            f"- Result: {failure_count} of {len(report.checks)} checks failed"
            if failure_count
            else f"- Result: all {len(report.checks)} checks passed",
            f"- Device: {environment.device}, {environment.dtype}, {environment.thread_count} CPU threads",
            f"- Memory: {environment.available_gigabytes:.1f} GB, of which weights may take "
            f"{environment.budget_gigabytes:.1f} GB",
            f"- Platform: {environment.platform}",
            f"- Versions: {', '.join(f'{name} {version}' for name, version in environment.versions.items())}",
            *(
                f"- {name}: {'cached' if cached else 'not cached'}"
                for name, cached in environment.cached_models.items()
            ),
            f"- Checks: {report.size} models with random weights, against plain fp32 on {report.reference_device}",
            "",
            *(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows),
            *(f"\n{check.architecture}, {check.path}: {check.error}" for check in report.checks if check.error),
        ]
    )


def _format_check(check: CheckResult) -> list[str]:
    measurements = [
        (check.relative_error, ".2g"),
        (check.tolerance, "g"),
        (check.seconds, ".3f"),
        (check.peak_gigabytes, ".1f"),
    ]
    cells = ["" if value is None else format(value, specification) for value, specification in measurements]
    return [check.architecture, check.path, "passed" if check.passed else "FAILED", *cells]
