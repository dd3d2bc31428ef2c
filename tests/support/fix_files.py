"""Small CSV files of fixes, as input for `mine_folder`, which processes a directory of them."""

from datetime import datetime, timedelta

FIX_CSV_HEADER = "id,time,lon,lat"


def make_csv_lines(object_id="a", day=20, time_format="%Y-%m-%d %H:%M", row_count=12):
    """Return `row_count` CSV lines of an eastward trip that starts at 08:00 on `day` of March 2024."""
    start = datetime(2024, 3, day, 8)
    return [
        f"{object_id},{start + timedelta(minutes=5 * index):{time_format}},{index / 50 - 10.5:.2f},50.5"
        for index in range(row_count)
    ]


def write_csv(path, lines, header=FIX_CSV_HEADER):
    """Write `header` and `lines` to `path`, and return its directory, which is created if needed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([header, *lines, ""]), encoding="utf-8")
    return path.parent
