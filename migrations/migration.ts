/**
 * One step of the schema, as SQL for each dialect. MySQL cannot roll DDL back, and a step is recorded only
 * after it ran, so each direction is one statement that can be repeated. A released step is never edited.
 */
export interface Migration {
  up: { mysql: string; sqlite: string }
  down: string
}
