-- Each aspect's effect in the latest published snapshots, oldest first.
--   $files: one Parquet file for each snapshot   $most: how many snapshots to give
SELECT aspect, snapshot, date, estimate, ci_low, ci_high, verdict
FROM read_parquet($files, union_by_name = true)
QUALIFY dense_rank() OVER (ORDER BY snapshot DESC) <= $most
ORDER BY aspect, snapshot
