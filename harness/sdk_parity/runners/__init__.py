"""The programs that run in each SDK's own interpreter. They import nothing from the harness."""
