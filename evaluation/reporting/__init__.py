"""The report's page, its charts and policy maps."""
