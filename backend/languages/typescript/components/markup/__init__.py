"""Reading a component into one tree. It needs neither Node nor the framework."""
