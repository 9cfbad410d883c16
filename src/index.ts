export { advance, type AdvanceResult } from './admin/advance.js'
export { alter, type AlterOptions } from './admin/alter.js'
export { apply, type ApplyOptions, type ApplyResult } from './admin/apply/apply.js'
export { capacity, checkCapacity } from './admin/capacity.js'
export { createParser, type ParserOptions } from './admin/create-parser.js'
export { doctor, type DoctorOptions, type DoctorResult } from './admin/doctor/doctor.js'
export { init, type InitOptions, type InitResult } from './admin/init/init.js'
export { readKey } from './admin/key.js'
export { listYaml } from './admin/list-yaml.js'
export { list } from './admin/list.js'
export { migrateDown, migrateStatus, type MigrationStatus } from './admin/migrate.js'
export { register, type RegisterResult } from './admin/register.js'
export type { ResumeResult } from './admin/resume/result.js'
export { resume } from './admin/resume/resume.js'
export { retire, type RetireOptions } from './admin/retire.js'
export { initSql, registerSql } from './admin/scripts.js'
export type { BusinessInfo } from './admin/shared/describe.js'
export type { EvidenceReport } from './admin/shared/evidence/evidence.js'
export { type ErrorCode, IdgenError } from './base/errors.js'
export type { CapacityReport } from './capacity/report.js'
export type { Verdict } from './capacity/verdict.js'
export type { AdvanceSettings, RegisterSettings } from './config/options/business.js'
export type { CapacityOptions } from './config/options/capacity.js'
export type { ConnectOptions } from './config/options/connect.js'
export type { DeclaredSettings } from './config/options/declared.js'
export type { ServeOptions } from './config/options/serve.js'
export type { StoreOptions } from './config/options/store.js'
export type { ResumeSettings } from './config/options/whole-store.js'
export { connect, openSource } from './connect.js'
export type { IdgenEvent } from './engine/events.js'
export type { Idgen } from './engine/generator.js'
export type { Business } from './engine/business.js'
export type { CallOptions } from './engine/transaction.js'
export type { Transaction } from './base/input/transaction.js'
export type { Like } from './engine/parents.js'
export type {
  BusinessState,
  CheckAllRequest,
  CheckRequest,
  ClaimRequest,
  Run,
  Segment,
  Source,
  Verdicts,
} from './engine/source.js'
export type { Definition } from './format/definition.js'
export type { UserId } from './format/gene.js'
export type { ParsedId } from './format/id-reader.js'
export { serve, type Service } from './server/serve.js'
