/* The commands of `deskgrid`. Each takes the words after its name, and returns the exit status. */
#ifndef DESKGRID_COMMANDS_COMMANDS_H
#define DESKGRID_COMMANDS_COMMANDS_H

int dg_command_run(char **words);
int dg_command_submit(char **words);
int dg_command_wait(char **words);
int dg_command_logs(char **words);
int dg_command_fetch(char **words);
int dg_command_cancel(char **words);
int dg_command_retry(char **words);
int dg_command_remove(char **words);
int dg_command_jobs(char **words);
int dg_command_status(char **words);
int dg_command_tasks(char **words);
int dg_command_why(char **words);
int dg_command_tune(char **words);
int dg_command_slaves(char **words);
int dg_command_latency(char **words);
int dg_command_usage(char **words);
int dg_command_dashboard(char **words);
int dg_command_up(char **words);
int dg_command_down(char **words);
int dg_command_backup(char **words);
int dg_command_restore(char **words);
int dg_command_top(char **words);
int dg_command_doctor(char **words);
int dg_command_login(char **words);
int dg_command_invite(char **words);
int dg_command_members(char **words);
int dg_command_revoke(char **words);
int dg_command_xml(char **words);
int dg_command_place(char **words);

#endif
