import { join } from 'node:path';
import ts from 'typescript';
import { exitCodes } from '../../../src/cli/outcome.js';
import { createProgram } from '../../../src/cli/program.js';
import { repository } from '../../support/tools.js';

// What users depend on, as one fact a line. An addition only adds lines, while a removal or a change of type loses one.

/** Every command that does something, by its full name. */
export function commandsOf(command = createProgram(), path = []) {
  if (command.commands.length === 0) return [[path.join(' '), command]];
  return command.commands.flatMap((each) => commandsOf(each, [...path, each.name()]));
}

export function commandLineFacts() {
  const facts = Object.entries(exitCodes).map(([name, code]) => `exit ${name}: ${code}`);
  for (const [name, { options, registeredArguments }] of [['*', createProgram()], ...commandsOf()]) {
    const required = registeredArguments.filter((argument) => argument.required).length;
    facts.push(`command ${name}: ${required} required`);
    facts.push(...registeredArguments.map((_argument, index) => `command ${name}: argument ${index + 1}`));
    for (const { long, short, required, optional, mandatory, argChoices = [] } of options) {
      const value = required ? 'a value' : optional ? 'an optional value' : 'no value';
      for (const flag of [long, short].filter(Boolean)) {
        facts.push(`command ${name} ${flag}: ${value}${mandatory ? ', mandatory' : ''}`);
      }
      facts.push(...argChoices.map((choice) => `command ${name} ${long} = ${choice}`));
    }
  }
  return facts;
}

/** These hold Kubernetes objects and schemas, whose form is not ours. */
const OPAQUE = /^json bootstrap \w+ \.objects\[\]$|\.(schema|properties|default)$/;

export function jsonFacts(outputs) {
  const factsOf = (value, path) => {
    if (Array.isArray(value)) return [`${path}: list`, ...value.flatMap((item) => factsOf(item, `${path}[]`))];
    if (value === null || typeof value !== 'object') return [`${path}: ${value === null ? 'null' : typeof value}`];
    const entries = OPAQUE.test(path) ? [] : Object.entries(value);
    return [`${path}: object`, ...entries.flatMap(([key, each]) => factsOf(each, `${path}.${key}`))];
  };
  return Object.entries(outputs).flatMap(([name, output]) => factsOf(output, `json ${name} `).slice(1));
}

/** The exports of a module, with the type of every field that can be reached from them. */
export function exportFacts(file = join(repository, 'src/index.ts')) {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ['lib.es2023.d.ts'], types: [] };
  const program = ts.createProgram([file], options);
  const checker = program.getTypeChecker();
  const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const typeOf = (symbol) =>
    symbol.flags & ts.SymbolFlags.Type ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
  const exported = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
    .map((symbol) => [symbol.name, typeOf(resolved(symbol))]);
  const names = new Map(exported.map(([name, type]) => [type, name]));

  // A use of a generic type goes by that type's name.
  const exportedAs = (type) => names.get(type) ?? names.get(type.target);
  const isOurs = (symbol) =>
    !symbol.declarations?.some((each) => each.getSourceFile().fileName.includes('/node_modules/'));
  const isLiteral = (type) => type.isStringLiteral() || type.isNumberLiteral();
  const kindOf = (type) => {
    if (checker.isArrayLikeType(type) && !(type.flags & ts.TypeFlags.Any)) return 'list';
    if (!(type.flags & ts.TypeFlags.StructuredType))
      return checker.typeToString(checker.getBaseTypeOfLiteralType(type));
    if (type.getCallSignatures().length > 0) return 'function';
    return type.symbol?.flags & ts.SymbolFlags.Interface && !isOurs(type.symbol) ? type.symbol.name : 'object';
  };

  function* factsOf(type, path, ancestors) {
    if (ancestors.length > 0 && exportedAs(type)) return yield `${path}: ${exportedAs(type)}`;
    const members = (type.isUnion() ? type.types : [type]).filter((each) => !(each.flags & ts.TypeFlags.Undefined));
    const nameOf = (member) => (member !== type && exportedAs(member)) || kindOf(member);
    yield `${path}: ${[...new Set(members.map(nameOf))].sort().join(' | ')}`;
    for (const member of members.filter((each) => !ancestors.includes(each))) {
      if (isLiteral(member)) yield `${path} = ${member.value}`;
      else if (nameOf(member) === kindOf(member)) yield* partsOf(member, path, [...ancestors, member]);
    }
  }

  function* partsOf(type, path, ancestors) {
    const kind = kindOf(type);
    if (kind === 'list') yield* factsOf(type.getNumberIndexType(), `${path}[]`, ancestors);
    if (kind === 'function') {
      const [signature] = type.getCallSignatures();
      for (const [index, parameter] of signature.parameters.entries()) {
        yield* factsOf(checker.getTypeOfSymbol(parameter), `${path}(${index + 1})`, ancestors);
      }
      const result = signature.getReturnType();
      const awaited = checker.getAwaitedType(result);
      yield* factsOf(awaited, `${path}()${awaited === result ? '' : ' awaited'}`, ancestors);
    }
    // A class that is not exported is ours to change.
    if (kind !== 'object' || (type.isClass() && !names.has(type))) return;
    const values = type.getStringIndexType();
    if (values) yield* factsOf(values, `${path}.*`, ancestors);
    for (const field of type.getProperties().filter((each) => isOurs(each) && !each.name.startsWith('__@'))) {
      const mark = field.flags & ts.SymbolFlags.Optional ? '?' : '';
      yield* factsOf(checker.getTypeOfSymbol(field), `${path}.${field.name}${mark}`, ancestors);
    }
  }

  return exported.flatMap(([name, type]) => [...factsOf(type, `export ${name}`, [])]);
}

/** What breaks a user of `released`: a fact that is lost, or a new field that callers must now give. */
export function breaches(released, current) {
  const [before, now] = [new Set(released), new Set(current)];
  const isDemanded = (fact) => {
    const type = /^export (\w+Options|Trait)\.\w+: /.exec(fact)?.[1];
    return before.has(`export ${type}: object`);
  };
  return [
    ...released.filter((fact) => !now.has(fact)).map((fact) => `lost: ${fact}`),
    ...current.filter((fact) => !before.has(fact) && isDemanded(fact)).map((fact) => `now required: ${fact}`),
  ];
}
