"""Users' files: reading tables in the forms that people bring, and writing CSV."""
