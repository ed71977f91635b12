-- Each aspect's effect in some published snapshots, oldest first.
--   $files: one Parquet file for each snapshot
SELECT aspect, snapshot, date, estimate, ci_low, ci_high, verdict
FROM read_parquet($files, union_by_name = true)
ORDER BY aspect, snapshot
