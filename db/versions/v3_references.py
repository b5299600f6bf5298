"""Add each run's references to media files and uploads, and the values that archives were imported with."""

import re
from pathlib import Path

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

# Records are searched as bytes, so that a damaged record keeps its files too.
_MEDIA_NAME = re.compile(rb'"(?:file|atlas|trace)":\s*"([\w-]+\.(?:mp4|jpg|json))"')
_THUMBNAIL_NAME = re.compile(r"(.+)-\d{1,6}\.jpg")
_SOURCE_NAME = re.compile(rb'"(?:video|source)":\s*"([^"]+)"')


def upgrade() -> None:
    run_media = op.create_table(
        "run_media",
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True, index=True),
    )
    run_uploads = op.create_table(
        "run_uploads",
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
    )
    op.create_table(
        "imported_values",
        sa.Column("owner", sa.String, primary_key=True),
        sa.Column("field", sa.String, primary_key=True),
        sa.Column("source", sa.String, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("exported_at", sa.Float, nullable=False),
    )
    connection = op.get_bind()
    uploads = list(Path(connection.engine.url.database or "").parent.glob("uploads/*/*"))
    for run_id, record in connection.exec_driver_sql("SELECT id, CAST(record AS BLOB) FROM runs"):
        media_names = {name.decode() for name in _MEDIA_NAME.findall(record)}
        media_names |= {f"{match[1]}.mp4" for match in map(_THUMBNAIL_NAME.fullmatch, media_names) if match}
        source_names = {name.decode(errors="replace") for name in _SOURCE_NAME.findall(record)}
        upload_names = {path.parent.name for path in uploads if path.name in source_names}
        op.bulk_insert(run_media, [{"run": run_id, "name": name} for name in media_names])
        op.bulk_insert(run_uploads, [{"run": run_id, "name": name} for name in upload_names])
