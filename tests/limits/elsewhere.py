"""Rows of docs/limits.md that a test in another folder covers: its file and name."""

XML = "postoffice/test_xml_reader.c", "each_limit_is_exact"
PROFILES = "agent/test_consultants.c", "a_long_job_keeps_a_short_history_of_all_its_time"
HTTP = "dashboard/test_http.py", "test_bad_requests_are_refused"
GUARD = "postoffice/test_guard.c"
ROGUES = "rogue/test_rogues.py"

ELSEWHERE = {
    "Their descriptions": (ROGUES, "test_a_user_with_huge_jobs"),
    "Jobs whose files one user is sending": (ROGUES, "test_a_user_who_never_sends_the_files"),
    "Reports of one slave that wait for their files": (ROGUES, "test_a_slave_whose_reports_pile_up"),
    "Replies that nobody reads": (ROGUES, "test_a_user_who_never_reads"),
    "Unread letters of one key": (ROGUES, "test_a_user_who_floods"),
    "TCP callers that have not authenticated": (ROGUES, "test_idle_tcp_connections"),
    "Connections of one key": (GUARD, "a_member_has_only_so_many_connections"),
    "Connections of strangers": (GUARD, "a_crowd_of_strangers_displaces_only_itself"),
    "All that a stranger may send": (GUARD, "a_stranger_may_send_little_until_it_is_a_member"),
    "Key exchanges by UDP, from all addresses":
        (GUARD, "a_flood_of_handshakes_by_udp_is_capped_and_lets_members_in_by_tcp"),
    "Key exchanges for one source address": (GUARD, "one_address_gets_only_so_many_key_exchanges"),
    "Half-open handshakes": (GUARD, "handshakes_that_are_never_finished_are_bounded"),
    "Addresses on a card": (GUARD, "further_addresses_on_a_card_are_ignored"),
    "Faults of machines under one task":
        ("master/test_bags.c", "a_broken_slave_fails_no_task_while_the_others_are_busy"),
    "Login links of one key, and its sessions":
        ("dashboard/test_logins.c", "too_many_links_end_only_that_members_oldest"),
    "One answer's share of a log":
        ("dashboard/test_http.py", "test_a_large_binary_log_comes_in_pages_or_as_a_tail"),
    "Jobs of run that are remembered":
        ("master/test_store.c", "old_runs_are_dropped_but_no_submitted_job_and_no_id"),
    "Slaves between which every pair is measured":
        ("master/test_survey.c", "a_large_pool_is_sampled_and_its_sites_are_found_all_the_same"),
    "A slave's cache": ("system/test_files.py", "test_the_cache_stays_within_its_limit"),
    "Processes and threads of a task": ("sandbox/check_levels.py", "test_processes_are_limited"),
    "An XML document": XML,
    "Elements in it": XML,
    "Their nesting": XML,
    "Attributes of an element": XML,
    "A letter": ("postoffice/test_office.c", "a_letter_over_either_limit_is_refused"),
    "A letter on a loss-tolerant lane":
        ("udpconfirm/test_packets.c", "wrong_sends_are_refused_and_leave_the_link_usable"),
    "Undelivered, for each peer and lane":
        ("postoffice/test_budget.c", "a_slow_receiver_makes_the_sender_wait_and_loses_nothing"),
    "Waiting on a loss-tolerant lane":
        ("udpconfirm/test_lanes.c",
         "an_overloaded_loss_tolerant_lane_drops_the_oldest_and_fills_the_link"),
    "Unfetched, and on its way":
        ("postoffice/test_budget.c", "a_hundred_senders_stay_within_the_budget_and_all_get_through"),
    "Nesting of datatypes": ("minimpi/programs/errors.c", "wrong_datatypes_are_refused"),
    "Decisions in a profile": PROFILES,
    "History of a rank": PROFILES,
    "Parameters of an HTTP request": HTTP,
    "Request line and headers": HTTP,
    "HTTP connections":
        ("dashboard/test_http.py", "test_idle_connections_stop_neither_the_master_nor_later_visitors"),
}
