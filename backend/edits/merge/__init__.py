"""Merging by identity: the one merge of forks, sync, approval, pick and revert. `plan.py` is the way in."""
