"""The `<type>_events` views, made from the catalogue."""

from dataclasses import dataclass

from sqlalchemy import Connection

from finevents.catalogue import Catalogue, EventType, Role
from finevents.errors import SetupError
from finevents.store.database import Database

# Every view starts with these columns of `events`.
_COMMON = (
    *("id", "revision", "type", "status", "confidence", "source", "news_id", "symbols", "parties"),
    *("novel", "story_id", "cause", "position", "published_at", "received_at", "stored_at"),
    *("arguments", "securities", "trigger", "model", "news_version"),
)
# For each kind of role: a column's suffix, its type, and its value given the argument `@`.
_TEXT = ("_text", "text", "@ ->> 'text'")
_WORDS = [("", "text", "coalesce(@ ->> 'value', @ ->> 'text')")]
_DATE = [
    ("", "date", "finevents.first_day(@ ->> 'value')"),
    ("_max", "date", "finevents.first_day(@ ->> 'value_max')"),
    ("_precision", "text", "finevents.date_precision(@ ->> 'value')"),
    _TEXT,
]
_NUMBER = [
    ("", "numeric", "(@ ->> 'value')::numeric"),
    ("_max", "numeric", "(@ ->> 'value_max')::numeric"),
    ("_unit", "text", "@ ->> 'unit'"),
    ("_bound", "text", "@ ->> 'bound'"),
    _TEXT,
]
_PARTS = {"name": _WORDS, "text": _WORDS, "date": _DATE}


@dataclass(frozen=True)
class _Column:
    type: str
    expression: str


def types(database: Database) -> list[str]:
    """The event types that have a view."""
    with database.connect() as connection:
        names = _existing(connection)
    return sorted(name.removesuffix("_events") for name in names if name.endswith("_events"))


def outdated(connection: Connection, catalogue: Catalogue) -> list[str]:
    """The types whose view is missing, or lacks a column or has it with another type."""
    existing = _existing(connection)
    return [
        name
        for name, event_type in catalogue.types.items()
        if not _types(_columns(event_type)).items() <= existing.get(f"{name}_events", {}).items()
    ]


def update(connection: Connection, catalogue: Catalogue) -> list[str]:
    """Brings the views in line and names those it changed. Other types' views are left alone."""
    existing = _existing(connection)
    changed = []
    for name, event_type in catalogue.types.items():
        view, columns = f"{name}_events", _columns(event_type)
        before = existing.get(view, {})
        if before == _types(columns):
            continue
        grants = []
        if before.items() <= _types(columns).items():
            # Replacing a view keeps its grants and dependants, but can only append columns.
            columns = {column: columns[column] for column in [*before, *columns]}
        else:
            grants = _drop(connection, view)
        selected = [*_COMMON, *(f'{c.expression} AS "{n}"' for n, c in columns.items())]
        connection.exec_driver_sql(
            f"CREATE OR REPLACE VIEW finevents.{view} AS"
            f" SELECT {', '.join(selected)} FROM finevents.events WHERE type = '{name}'"
        )
        for grant in grants:
            connection.exec_driver_sql(grant)
        changed.append(view)
    return changed


def _columns(event_type: EventType) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for role_name, role in event_type.roles.items():
        for suffix, sql_type, template in _PARTS.get(role.kind, _NUMBER):
            name = role_name + suffix
            while name in _COMMON or name in columns or (suffix and name in event_type.roles):
                name = f"role_{name}"
            columns[name] = _column(role_name, role, sql_type, template)
    return columns


def _column(name: str, role: Role, sql_type: str, template: str) -> _Column:
    if not role.many:
        return _Column(sql_type, template.replace("@", f"arguments -> '{name}' -> 0"))
    each = template.replace("@", "argument")
    return _Column(
        f"{sql_type}[]",
        f"ARRAY(SELECT {each} FROM jsonb_array_elements(arguments -> '{name}') AS argument)",
    )


def _types(columns: dict[str, _Column]) -> dict[str, str]:
    return {name: column.type for name, column in columns.items()}


def _existing(connection: Connection) -> dict[str, dict[str, str]]:
    """Each view's role columns with their types, in order."""
    views: dict[str, dict[str, str]] = {}
    for view, column, sql_type in connection.exec_driver_sql(
        """
        SELECT relname, attname, format_type(atttypid, NULL)
        FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relnamespace = to_regnamespace('finevents') AND relkind = 'v'
        ORDER BY attnum
        """
    ):
        if column not in _COMMON:
            views.setdefault(view, {})[column] = sql_type
    return views


def _drop(connection: Connection, view: str) -> list[str]:
    """Returns the statements that give a new view of that name the same grants."""
    name = {"view": f"finevents.{view}"}
    dependants = connection.exec_driver_sql(
        """
        SELECT string_agg(DISTINCT ev_class::regclass::text, ', ')
        FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid
        WHERE refobjid = %(view)s::regclass AND ev_class <> refobjid
        """,
        name,
    ).scalar()
    if dependants:
        raise SetupError(
            f"the catalogue removes or retypes a column of finevents.{view}, which these depend"
            f" on: {dependants}; drop them, migrate, and create them again"
        )
    grants = connection.exec_driver_sql(
        """
        SELECT concat('GRANT ', privilege_type, ' ON ', %(view)s, ' TO ',
                      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM pg_class, aclexplode(relacl) WHERE oid = %(view)s::regclass
        """,
        name,
    ).scalars()
    statements = list(grants)
    connection.exec_driver_sql(f"DROP VIEW finevents.{view}")
    return statements
