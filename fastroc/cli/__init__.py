"""The `fastroc` command: files -> tables -> checked rows -> summary -> report."""
