export * from './api.js'
export type { AdvanceResult, AdvanceSettings } from './admin/advance.js'
export type { AlterOptions } from './admin/alter.js'
export type { ApplyOptions, ApplyResult } from './admin/apply/apply.js'
export type { CapacityOptions } from './admin/capacity.js'
export type { ParserOptions } from './admin/create-parser.js'
export type { DoctorResult } from './admin/doctor/doctor.js'
export type { InitOptions, InitResult } from './admin/init/init.js'
export type { MigrationStatus } from './admin/migrate.js'
export type { RegisterResult } from './admin/register.js'
export type { ResumeResult, ResumeSettings } from './admin/resume.js'
export type { RetireOptions } from './admin/retire.js'
export type { DeclaredSettings } from './admin/shared/declared/entry.js'
export type { BusinessInfo } from './admin/shared/describe.js'
export type { RegisterSettings } from './admin/shared/new-row.js'
export { type ErrorCode, IdgenError } from './base/errors.js'
export type { CapacityReport } from './capacity/report.js'
export type { Verdict } from './capacity/verdict.js'
export type { StoreOptions } from './config/address.js'
export type { ConnectOptions } from './config/connect-options.js'
export type { IdgenEvent } from './engine/events.js'
export type { Idgen } from './engine/generator.js'
export type { Business } from './engine/handle.js'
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
export type { ServeOptions, Service } from './server/serve.js'
