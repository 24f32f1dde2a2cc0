"""Flow control: which due jobs may start now, given the room here and their actions' gates."""
