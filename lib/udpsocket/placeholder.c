typedef int dg_not_written_yet;
