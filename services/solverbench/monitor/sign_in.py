"""How a browser gets the right to steer.

Whoever holds the cluster file can write to the database, and shows it by leaving a code there. The page takes that
code once, and gives the browser a key for it. So no secret of the cluster file is typed, and the token is no help.
"""

import secrets

from solverbench.store import sign_ins
from solverbench.store.database import Database
from solverbench.store.sign_ins import Secret

CODE_LIFE, KEY_LIFE = 600, 7 * 86_400
LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none looks like another
GROUPS, GROUP_LENGTH = 3, 4  # 59 bits, which nobody guesses in a code's life


def new_code(db: Database) -> str:
    groups = ["".join(secrets.choice(LETTERS) for _ in range(GROUP_LENGTH)) for _ in range(GROUPS)]
    sign_ins.add(db, Secret.CODE, "".join(groups), CODE_LIFE)
    return "-".join(groups)


def key_for(db: Database, typed: str) -> str | None:
    """None if the code is wrong, used or too old. Its case, spaces and dashes do not matter."""
    if not sign_ins.use_up(db, Secret.CODE, "".join(filter(str.isalnum, typed)).upper()):
        return None
    key = secrets.token_urlsafe(32)
    sign_ins.add(db, Secret.KEY, key, KEY_LIFE)
    return key


def may_steer(db: Database, key: str) -> bool:
    return sign_ins.holds(db, Secret.KEY, key)


def sign_out(db: Database, key: str) -> None:
    sign_ins.use_up(db, Secret.KEY, key)
