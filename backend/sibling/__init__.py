"""`<project>-pando`: the head as files, with the drafts and the derived output written over it."""
