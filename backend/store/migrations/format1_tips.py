"""The snapshots that have no child, so that listing them need not search the whole history."""

STATEMENTS = (
    "CREATE TABLE branch_tips (snapshot_id INTEGER PRIMARY KEY)",
    "INSERT INTO branch_tips SELECT id FROM snapshots EXCEPT SELECT parent_id FROM snapshots",
    """CREATE TRIGGER snapshots_move_tips AFTER INSERT ON snapshots BEGIN
        DELETE FROM branch_tips WHERE snapshot_id = new.parent_id;
        INSERT INTO branch_tips VALUES (new.id);
    END""",
)
