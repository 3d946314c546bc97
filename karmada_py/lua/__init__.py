"""Runs users' Lua scripts in a child process. `runner.LuaRunner` is the interface; the rest runs in the child."""
