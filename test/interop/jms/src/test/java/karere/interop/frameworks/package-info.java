/** Cases for the frameworks that applications put on top of ActiveMQ's client. They need Jakarta Messaging. */
package karere.interop.frameworks;
