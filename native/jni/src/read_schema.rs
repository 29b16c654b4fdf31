//! Read schemas, as `dev.gyre.ReadSchema` writes them, and what a file's footer says of one.

use gyre::{Constant, FieldId, File, LetterCase, ReadField, ReadSchema};
use jni::objects::JByteArray;

use crate::guard::{Result, entry_points};
use crate::handles;
use crate::reply::Reply;
use crate::request::{MAX_TYPE_DEPTH, Request, malformed};

impl Request<'_> {
    pub fn read_schema(&mut self) -> Result<ReadSchema> {
        use LetterCase::{Exact, Ignored, Preferred};
        Ok(ReadSchema {
            fields: self.read_fields()?,
            tested: self.read_fields()?,
            letter_case: self.one_of(&[Exact, Preferred, Ignored])?,
            ids: self.field_ids()?,
        })
    }

    fn read_fields(&mut self) -> Result<Vec<ReadField>> {
        self.nested("read schema", MAX_TYPE_DEPTH, |this| {
            let mut fields = Vec::new();
            for _ in 0..this.count()? {
                let parts = this.read_fields()?;
                this.push_field(parts, &mut fields)?;
            }
            Ok(fields)
        })
    }

    /// Reads the field that follows its parts, apart from the recursion so as to keep its large frame
    /// off the stack. The tags are those that each `ReadField.Origin` writes.
    #[inline(never)]
    fn push_field(&mut self, parts: Vec<ReadField>, fields: &mut Vec<ReadField>) -> Result<()> {
        let name = self.text()?;
        let field = match self.tag()? {
            0 => ReadField::stored(name, self.dtype()?),
            1 => ReadField::nested(name, &self.dtype()?, parts)?,
            2 => ReadField::constant(name, self.dtype()?, self.constant()?),
            3 => ReadField::position(name),
            4 => ReadField::inherited(name, self.signed()?, self.flag()?),
            5 => ReadField::group(name, parts),
            _ => return Err(malformed()),
        };
        let field = field.with_default(self.optional(Self::constant)?);
        fields.push(match self.optional(Self::signed)? {
            Some(id) => field.with_id(id as i32),
            None => field,
        });
        Ok(())
    }

    fn constant(&mut self) -> Result<Constant> {
        // Each map adds a level for its entries.
        self.nested("constant", 2 * MAX_TYPE_DEPTH, |this| match this.flag()? {
            true => this.list(Self::constant).map(Constant::Parts),
            false => this.literal().map(Constant::Literal),
        })
    }

    fn field_ids(&mut self) -> Result<Vec<FieldId>> {
        self.list(|this| {
            Ok(FieldId {
                id: this.signed()? as i32,
                names: this.list(|this| Ok(this.text()?.into()))?,
                nested: this.nested("list of field ids", MAX_TYPE_DEPTH, Self::field_ids)?,
            })
        })
    }
}

entry_points!(
    fn storedTypes(env: Env, file: i64, schema: JByteArray<'local>) -> JByteArray<'local> {
        let schema = Request::new(&env.convert_byte_array(schema)?).read_schema()?;
        let found = handles::get::<File>(file)?.stored_types(&schema)?;
        Reply::default()
            .list(&found, |reply, (path, dtype)| {
                reply.list(path, |reply, name| reply.bytes(&**name)).dtype(dtype)
            })
            .send(env)
    }

    fn statisticsAs(env: Env, file: i64, schema: JByteArray<'local>) -> JByteArray<'local> {
        let schema = Request::new(&env.convert_byte_array(schema)?).read_schema()?;
        let statistics = handles::get::<File>(file)?.statistics_as(&schema)?;
        Reply::default()
            .list(statistics.iter().zip(&schema.fields), |reply, (statistics, field)| {
                reply.statistics(statistics, &field.field().dtype)
            })
            .send(env)
    }
);
