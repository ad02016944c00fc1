"""Material for teachers: worksheets with different numbers for each student."""
