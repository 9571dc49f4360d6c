"""Games for other people's learners and policies. These run in the caller's process."""
