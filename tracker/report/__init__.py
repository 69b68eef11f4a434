"""The PDF. `content` gathers and computes; the other modules only draw."""
