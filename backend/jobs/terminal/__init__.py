"""A job's terminal: the device, the emulator behind it, and the keys that are typed into it."""
