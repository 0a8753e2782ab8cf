"""The one place that runs git: a branch's state, diffs, what only a worktree holds, and merging."""
