"""Rows of docs/limits.md that a test in another folder tries on both sides: its file and name."""

XML = "postoffice/test_xml_reader.c", "each_limit_is_exact"
GUARD = "postoffice/test_guard.c"

ELSEWHERE = {
    "Connections of one key": (GUARD, "a_member_has_only_so_many_connections"),
    "Connections of strangers": (GUARD, "a_crowd_of_strangers_displaces_only_itself"),
    "Addresses on a card": (GUARD, "further_addresses_on_a_card_are_ignored"),
    "Faults of machines under one task":
        ("master/test_bags.c", "a_broken_slave_fails_no_task_while_the_others_are_busy"),
    "Jobs of run that are remembered":
        ("master/test_store.c", "old_runs_are_dropped_but_no_submitted_job_and_no_id"),
    "Messages of a rank to its slave":
        ("system/test_failures.py", "test_a_rank_may_write_only_so_much_to_its_link"),
    "Reports that wait for a slave or a rank that is not reading":
        ("protocol/test_channel.c", "offers_that_nobody_reads_stop_at_the_limit"),
    "An XML document": XML,
    "Elements in it": XML,
    "Their nesting": XML,
    "Attributes of an element": XML,
    "Nesting of datatypes": ("minimpi/programs/errors.c", "wrong_datatypes_are_refused"),
    "Decisions in a profile":
        ("agent/test_consultants.c", "a_long_job_keeps_a_short_history_of_all_its_time"),
}
