"""The benchmark: the real server and Chromium against the simulator. See docs/performance.md."""
