/* The commands of `deskgrid`. Each takes the words after its name, and returns the exit status. */
#ifndef DESKGRID_CLIENT_COMMANDS_H
#define DESKGRID_CLIENT_COMMANDS_H

int dg_command_invite(char **words);
int dg_command_login(char **words);
int dg_command_run(char **words);
int dg_command_cancel(char **words);
int dg_command_slaves(char **words);
int dg_command_latency(char **words);
int dg_command_jobs(char **words);
int dg_command_status(char **words);

#endif
